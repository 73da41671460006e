import { route } from "../../http/route.ts";
import { Problem } from "../../platform/input/problem.ts";
import * as schemas from "./schemas.ts";
import { giveVerdict, listCases, readCaseDetail } from "./store.ts";

async function detailOf(db: D1Database, id: string): Promise<schemas.CaseDetail> {
  const found = await readCaseDetail(db, id);
  if (found) return found;
  throw new Problem(404, "unknown_case", "id: there is no such case. GET /admin/cases lists them.");
}

const oneCase = {
  path: "/admin/cases/:id",
  access: "admin",
  params: schemas.casePath,
  reply: schemas.caseDetail,
  failures: { 404: "There is no such case" },
} as const;

export const caseRoutes = [
  route(
    {
      method: "GET",
      path: "/admin/cases",
      access: "admin",
      summary: "List the groups of accounts that acted together",
      query: schemas.casesQuery,
      reply: schemas.caseList,
    },
    ({ query }, c) => listCases(c.env.DB, query),
  ),
  route({ ...oneCase, method: "GET", summary: "Read a case, with its evidence and verdicts" }, ({ params }, c) =>
    detailOf(c.env.DB, params.id),
  ),
  route(
    { ...oneCase, method: "POST", summary: "Release or reject a case", body: schemas.verdictRequest },
    async ({ params, body }, c) => {
      await giveVerdict(c.env.DB, params.id, body, Date.now());
      return detailOf(c.env.DB, params.id);
    },
  ),
];
