import { checkFactsOf, ejectionOf } from "../decide/checks.ts";
import { evaluate } from "../decide/evaluate.ts";
import { nextOpening } from "../decide/evidence.ts";
import type { Authority, Opening } from "../decide/facts.ts";
import { isSuspended } from "../decide/standing.ts";
import { GateError } from "../errors.ts";
import type { Config } from "../home/home.ts";
import { type Draft, ofKind } from "../journal/entries.ts";
import { register, topic } from "../journal/filing.ts";
import { gatherDossier } from "../ledger/gather.ts";
import { type History, historyOf, type RequestKey } from "../ledger/history.ts";
import { mayRead } from "../policy/keyring.ts";
import { definitionOf } from "../policy/naming.ts";
import type { Payload } from "../records/schemas.ts";
import {
  type Admit,
  type Arrival,
  assertAtRest,
  assertEnabled,
  assertOpen,
  authorityFor,
  knownRequest,
  notPermitted,
} from "./arrival.ts";

type Order<A extends Payload<"control">["action"]> = Payload<"control"> & { action: A };

const notFound = (message: string, remedy: string): GateError => new GateError("not_found", message, remedy);

async function permitOperator(arrival: Arrival<"control">): Promise<void> {
  if (!arrival.identity.roles.includes("operator")) {
    throw notPermitted(arrival, arrival.record.payload.action, "operator");
  }
  await assertEnabled(arrival, "operator");
}

/** An operator may act on any request, and a builder, or the relay that spoke for it, on its own. */
async function permitOnRequest(
  arrival: Arrival<"control">,
  key: RequestKey,
): Promise<{ authority: Authority; history: History }> {
  const { identity, record, reading } = arrival;
  const role = (["operator", "relay"] as const).find((held) => identity.roles.includes(held)) ?? "builder";
  const deed = `${record.payload.action} ${key.request_id}`;
  const authority = await authorityFor(arrival, key.repository, role, deed);
  if (!mayRead(authority.policy, identity)) throw notPermitted(arrival, deed, role, key.repository);
  const proposal = (await historyOf(reading, key))?.proposal;
  if (proposal && role !== "operator" && ![proposal.builder, proposal.signer].includes(identity.name)) {
    const { builder } = proposal;
    throw new GateError("not_permitted", `${key.request_id} belongs to ${builder}.`, `Ask ${builder}, or an operator.`);
  }
  await assertEnabled(arrival, role);
  const history = await knownRequest(arrival, key);
  assertOpen(history);
  return { authority, history };
}

/** The attempts that a retry opens. Past the policy's limit only an operator's opens any. */
async function openingOf(arrival: Arrival<"control">, order: Order<"retry">): Promise<Opening | undefined> {
  const { reading, identity } = arrival;
  const { authority, history } = await permitOnRequest(arrival, order);
  const dossier = await gatherDossier(reading, history.proposals.slice(0, -1), history.proposal);
  const evaluation = evaluate(authority, dossier);
  const ejection = ejectionOf(evaluation);
  const definition = definitionOf(authority.policy, order.requirement);
  if (!definition || definition.kind === "approval") {
    const names = evaluation.conditions
      .filter(({ kind }) => kind === "check" || kind === "review")
      .map(({ name }) => name);
    throw notFound(`${order.requirement} is not a check or a review.`, `Name one of: ${names.join(", ")}`);
  }
  if (definition.kind === "review") return undefined;
  const facts = checkFactsOf(evaluation, order.requirement, definition.rule);
  const commit = ejection?.check === order.requirement ? ejection.commit : facts.commit;
  const evidence = ofKind(await reading.topics([topic.evidence(order.repository, commit)]), "evidence");
  const opening = nextOpening({ ...facts, commit, evidence });
  if (identity.roles.includes("operator")) return opening;
  const last = Math.min(opening.last, 1 + authority.policy.limits.retries);
  return opening.first <= last ? { ...opening, last } : undefined;
}

async function assertSuspendable(
  { config, ledger, reading }: Arrival<"control">,
  { identity, role }: Order<"disable" | "enable">,
): Promise<void> {
  if (identity && !config.keyring.get(identity)) {
    throw notFound(`There is no identity ${identity}.`, "Give the name of a file in keys/");
  }
  const suspended = await ledger.situations.suspensions(reading);
  const others = config.keyring.identities.filter(
    ({ name, roles }) => name !== identity && roles.includes("operator") && !isSuspended(suspended, name, "operator"),
  );
  if (role !== "operator" && others.length > 0) return;
  throw new GateError(
    "not_permitted",
    "That would leave no operator who could undo it.",
    "Enrol another operator first, or revoke the key: gate key revoke",
  );
}

async function stopping({ ledger }: Arrival<"control">, { job_id }: Order<"stop">): Promise<Draft> {
  await ledger.journal.catchUp();
  const lease = ofKind((await ledger.journal.reading().register(register.leases)).values(), "lease").find(
    ({ job }) => job.id === job_id,
  );
  if (!lease) throw notFound(`No worker holds the job ${job_id}.`, "To see the jobs that are running, run: gate list");
  return { kind: "lapse", job: lease.job, holder: lease.holder, cause: "stopped" };
}

function assertKnown({ policies, invalid }: Config, repository: string): void {
  if (policies.has(repository) || invalid.has(repository)) return;
  throw notFound(
    `There is no repository ${repository}.`,
    "Give the name of a file in policy/, or none for all of them.",
  );
}

/** A control is judged once, here. */
export const admitControl: Admit<"control"> = async (arrival) => {
  const { config, record } = arrival;
  const order = record.payload;
  if (order.action === "retry") return { notes: { opens: await openingOf(arrival, order) } };
  if (order.action === "withdraw") {
    assertAtRest((await permitOnRequest(arrival, order)).history);
    return { notes: {} };
  }
  await permitOperator(arrival);
  if (order.action === "stop") return { notes: {}, also: [await stopping(arrival, order)] };
  if (order.action === "disable") await assertSuspendable(arrival, order);
  if ("repository" in order && order.repository) assertKnown(config, order.repository);
  return { notes: {} };
};
