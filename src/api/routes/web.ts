import type { Route } from "../route.ts";

export const webRoutes: Route[] = [];
