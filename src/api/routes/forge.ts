import type { Route } from "../route.ts";

export const forgeRoutes: Route[] = [];
