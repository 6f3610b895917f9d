import type { Change } from "../../change/types.ts";
import { isUnmet } from "../../decide/conditions.ts";
import { judgeLimits, judgeScope } from "../../decide/scope.ts";
import { type Cause, demandsOf } from "../../policy/demands.ts";
import { definitionOf } from "../../policy/naming.ts";
import type { Unmet } from "../../views/status.ts";
import type { Draft } from "./draft.ts";

export interface Forecast {
  refusals: Unmet[];
  requirements: { name: string; kind: string | undefined; causes: Cause[] }[];
}

/** What the gate would ask of a change, by the gate's own rules. */
export function forecast({ policy, builder }: Draft, change: Change): Forecast {
  const facts = { policy, change, builder: builder.name, rounds: 0 };
  const { requirements } = demandsOf({ policy, change, builder });
  return {
    refusals: [judgeScope(facts), judgeLimits(facts)].filter(isUnmet),
    requirements: [...requirements].map(([name, causes]) => ({ name, kind: definitionOf(policy, name)?.kind, causes })),
  };
}
