import type { Route } from "../http/route.ts";
import { botRoutes } from "./bots/routes.ts";
import { statementRoutes } from "./ledger/routes.ts";
import { logRoutes } from "./log/routes.ts";
import { recountRoutes } from "./recount/routes.ts";

export const payoutRoutes: Route[] = [...botRoutes, ...logRoutes, ...recountRoutes, ...statementRoutes];
