import { blindfold } from "../decide/blindness.ts";
import { suspensionsAfter } from "../decide/controls.ts";
import { type Evaluation, evaluate, outlookOf } from "../decide/evaluate.ts";
import { attendanceOf } from "../findings/attendance.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Identity } from "../policy/identity.ts";
import { statusOf } from "../reads/status.ts";
import { type Scene, type Viewer, viewRepository } from "../reads/viewer.ts";
import type { Status } from "../views/status.ts";

/** Any reviewer can read the forge, so it is shown only what one who has yet to answer may see. */

/** No key file can have this name. The role lets it read any repository. */
const ONLOOKER: Identity = {
  name: "gate.publisher",
  kind: "service",
  roles: ["operator"],
  teams: [],
  logins: [],
  emails: [],
  keys: [],
};

export interface Vantage {
  viewer: Viewer;
  scene: Scene;
}

export interface Showing {
  status: Status;
  /** Someone has reviewed this revision, and nobody else is awaited. */
  isReviewed: boolean;
}

interface Seal {
  /** The evaluation without this revision's verdicts, while a reviewer is awaited. */
  blind?: Evaluation;
  hasAnswers: boolean;
}

const seals = new WeakMap<Evaluation, Seal>();

/** A reviewer who is disabled now may be enabled, and then answer. */
function asIfAllEnabled(evaluation: Evaluation): Evaluation {
  const { authority, dossier } = evaluation;
  if (authority.suspended.identities.size + authority.suspended.roles.size === 0) return evaluation;
  return evaluate({ ...authority, suspended: suspensionsAfter([]) }, dossier);
}

function sealOf(evaluation: Evaluation, isLive: boolean): Seal {
  const answers = [...new Set([evaluation, asIfAllEnabled(evaluation)])].flatMap((each) => attendanceOf(each, isLive));
  const isAwaited = answers.some(({ awaited }) => awaited);
  return {
    blind: isAwaited ? evaluate(evaluation.authority, blindfold(evaluation.dossier, ONLOOKER)) : undefined,
    hasAnswers: answers.some(({ answer }) => answer === "approved" || answer === "objected"),
  };
}

export async function lookOn(ledger: Ledger, repository: string): Promise<Vantage> {
  const viewer = { ledger, config: ledger.configs.last, identity: ONLOOKER };
  return { viewer, scene: await viewRepository(viewer, repository) };
}

export function showingOf({ viewer, scene }: Vantage, file: RequestFile): Showing {
  const status = statusOf(viewer, scene, file);
  // What was withdrawn may be proposed again, to reviewers who have not seen it.
  if (status.state === "withdrawn") return { status, isReviewed: false };
  const evaluation = file.under(scene.authority);
  const seal = seals.get(evaluation) ?? sealOf(evaluation, !file.history.closing);
  seals.set(evaluation, seal);
  if (!seal.blind) return { status, isReviewed: seal.hasAnswers };
  const conditions = [...seal.blind.conditions, ...scene.holds];
  return { status: { ...status, ...outlookOf(conditions), conditions, blind: true }, isReviewed: false };
}
