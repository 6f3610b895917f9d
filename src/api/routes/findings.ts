import type { Route } from "../route.ts";

export const findingRoutes: Route[] = [];
