import { addressOf } from "../forge/address.ts";
import { connectForge } from "../forge/connect.ts";
import { checkCredential, checkRemote, type Patient, purposesOfApi, unseen } from "./credentials.ts";
import { examine, type Finding, failed, unknown } from "./finding.ts";
import { onGitea } from "./gitea.ts";
import { onGitHub } from "./github.ts";
import { onPlainGit } from "./plain.ts";
import type { Callers, Protection, Rules } from "./protection.ts";

async function protectionOf(patient: Patient, adminToken: string | undefined): Promise<Protection> {
  const { home, policy } = patient;
  const { forge } = policy;
  if (!forge) return onPlainGit(home, policy);
  const { octokitFor } = await import("../forge/octokit.ts");
  const callers: Callers = {
    as: (purpose) => connectForge({ ...patient, purpose }),
    admin: adminToken ? octokitFor(addressOf(policy.remote, forge), { token: async () => adminToken }) : undefined,
  };
  return (forge.kind === "github" ? onGitHub : onGitea)(policy, forge, callers);
}

export async function examineRepository(
  patient: Patient,
  adminToken?: string,
): Promise<{ findings: Finding[]; rules?: Rules }> {
  const remote = await examine("remote", () => unseen(patient, "read") ?? checkRemote(patient), failed);
  // A remote that turns everyone away would make the read credential look safe.
  const untried = remote.status === "failed" ? unknown("It was not tried.", "Put the remote right first.") : undefined;
  const findings = [remote];
  for (const purpose of [...purposesOfApi(patient), "push" as const]) {
    const look = () => untried ?? unseen(patient, purpose) ?? checkCredential(patient, purpose);
    findings.push(await examine(`${purpose} credential`, look, failed));
  }

  const protecting = protectionOf(patient, adminToken);
  findings.push(
    await examine("protection", async () => (await protecting).protection()),
    await examine("bypass", async () => (await protecting).bypass()),
  );
  const { passage, rules } = await protecting.catch((): Partial<Protection> => ({}));
  if (passage) findings.push(await examine("gate's way in", passage));
  return { findings: findings.map((finding) => ({ repository: patient.repository, ...finding })), rules };
}
