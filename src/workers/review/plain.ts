import * as z from "zod";
import { line } from "../../records/fields.ts";
import type { Adapter } from "./report.ts";

/** EX_TEMPFAIL of sysexits.h. */
const TRY_LATER = 75;

const printed = z.looseObject({ model: line.nullish(), cost_usd: z.number().min(0).nullish() });

/** Any command. It prints its answer, to which it may add the model that answered and the cost. */
export const plain: Adapter = {
  argv: ({ command = [], args }) => [...command, ...args],

  read(stdout, exitCode, secrets) {
    const value = secrets.parse(stdout.trim());
    const { data } = printed.safeParse(value);
    const { model, cost_usd, ...answer } = data ?? {};
    return {
      answer: data ? answer : value,
      model: model ?? undefined,
      cost: cost_usd ?? undefined,
      stop: exitCode === TRY_LATER ? { cause: "provider_unavailable", detail: `exit code ${TRY_LATER}` } : undefined,
    };
  },
};
