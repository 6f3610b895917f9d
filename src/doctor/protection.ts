import { branchName } from "../client/wording.ts";
import type { Forge } from "../forge/connect.ts";
import type { Purpose } from "../policy/forge.ts";
import type { Policy } from "../policy/schema.ts";
import { unknown, type Verdict } from "./finding.ts";

/** The forge, under each credential that the doctor may use. `admin` is the operator's own, if one was given. */
export interface Callers {
  as(purpose: Purpose): Promise<Forge>;
  admin?: Forge["octokit"];
}

/** Rules to apply, as a body for the forge's API or as commands. */
export interface Rules {
  how: string;
  rules: (object | string)[];
}

/** What one kind of remote can tell about its target. */
export interface Protection {
  /** Whether the target refuses writers who are not let through. */
  protection(): Promise<Verdict>;
  /** Whether anyone but the gate is let through. */
  bypass(): Promise<Verdict>;
  /** Whether the gate is. */
  passage?(): Promise<Verdict>;
  rules: Rules;
}

export const APPLY = "Apply the rules that gate doctor prints.";

export const branchOf = ({ target }: Policy): string => branchName(target);

export const hiddenFromGate = (): Verdict =>
  unknown(
    "The forge shows who may bypass the rules only to those who may edit them.",
    "Run gate doctor with --admin-token FILE, or read the rules on the forge.",
  );
