import * as z from "zod";

/** A path pattern in CODEOWNERS syntax, as a policy or a task gives it. */
export const pattern = z.string().min(1).max(1000);
