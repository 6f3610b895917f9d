import { GateError } from "../errors.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import { builderRuleOf, definitionOf, isNamedApprover } from "../policy/naming.ts";
import { nowInSeconds } from "../records/envelope.ts";
import { type Admit, permit } from "./arrival.ts";

const invalid = (message: string, remedy: string): GateError => new GateError("task_invalid", message, remedy);

export const admitTask: Admit<"task"> = async (arrival) => {
  const { record, reading, identity } = arrival;
  const { repository, task_id, builder, target_ref, exp, require = [] } = record.payload;
  const { policy } = await permit(arrival, { repository, role: "approver", deed: "set a task" }, ({ policy }) =>
    isNamedApprover(policy, identity),
  );
  if (builder === identity.name) {
    throw new GateError("self_review", `${builder} cannot set their own task.`, "Ask another approver.");
  }
  if (target_ref !== policy.target) {
    throw new GateError(
      "target_not_allowed",
      `The gate moves ${policy.target} here, not ${target_ref}.`,
      `Set the task for ${policy.target}`,
    );
  }
  if (!builderRuleOf(policy, builder)) {
    throw invalid(`${builder} is not a builder of ${repository}.`, "Name a builder from the policy.");
  }
  const unknown = require.find((name) => !definitionOf(policy, name));
  if (unknown) {
    throw invalid(
      `The policy defines no check, review or approval called ${unknown}.`,
      "Require only what it defines.",
    );
  }
  if (exp <= nowInSeconds()) {
    throw invalid(`Task ${task_id} would have expired already.`, "Give an exp in the future, in seconds.");
  }
  if (ofKind(await reading.topics([topic.task(repository, task_id)]), "task").length > 0) {
    throw invalid(`There has been a task ${task_id} before, and an id is never reused.`, "Choose another id.");
  }
  return { notes: {} };
};
