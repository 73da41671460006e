import type { Route } from "../http/route.ts";

export const payoutRoutes: Route[] = [];
