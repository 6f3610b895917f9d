import { isSuspended } from "../decide/standing.ts";
import { type Draft, type Entry, ofKind } from "../journal/entries.ts";
import { register, topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Job } from "../views/jobs.ts";

/** Leases are journal entries, so they survive a restart and are shared by replicas. */

export type Lease = Entry<"lease">;

export const leasesOf = async ({ journal }: Ledger): Promise<Lease[]> =>
  ofKind((await journal.reading().register(register.leases)).values(), "lease");

export const leaseEnd = ({ home }: Ledger, seconds = home.settings.lease_seconds): string =>
  new Date(Date.now() + seconds * 1000).toISOString();

/** The leases on a commit. An append guarded by `reading` fails if another is taken or ended there meanwhile. */
export async function leasesOn(
  ledger: Ledger,
  reading: Reader,
  { repository, commit }: Pick<Job, "repository" | "commit">,
): Promise<Lease[]> {
  await reading.topics([topic.jobs(repository, commit)]);
  return (await leasesOf(ledger)).filter(({ job }) => job.repository === repository && job.commit === commit);
}

/** Journals what follows a lease, unless it has been ended or extended since it was read. */
async function succeed(ledger: Ledger, lease: Lease, next: Draft): Promise<void> {
  await ledger.journal.decide(async (reading) =>
    (await leasesOn(ledger, reading, lease.job)).some(({ seq }) => seq === lease.seq) ? [next] : [],
  );
}

export const endLease = (ledger: Ledger, lease: Lease, cause: Entry<"lapse">["cause"]): Promise<void> =>
  succeed(ledger, lease, { kind: "lapse", job: lease.job, holder: lease.holder, cause });

export function extendLease(ledger: Ledger, lease: Lease, seconds?: number): Promise<void> {
  const job = { ...lease.job, expires_at: leaseEnd(ledger, seconds) };
  return succeed(ledger, lease, { kind: "lease", job, holder: lease.holder });
}

/** Offers again the jobs whose time is up, or whose holder has been disabled. */
export async function endDeadLeases(ledger: Ledger): Promise<void> {
  const suspended = await ledger.situations.suspensions(ledger.journal.reading());
  for (const lease of await leasesOf(ledger)) {
    const role = lease.job.kind === "check" ? "runner" : "reviewer";
    if (isSuspended(suspended, lease.holder, role)) await endLease(ledger, lease, "returned");
    else if (Date.parse(lease.job.expires_at) <= Date.now()) await endLease(ledger, lease, "expired");
  }
}
