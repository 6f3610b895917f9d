const KiB = 1024;
const MiB = 1024 * KiB;

/** Hard limits, set above real use. Input past one is refused at once. docs/limits.md says what each one bounds. */
export const LIMITS = {
  recordBytes: 2 * MiB,
  findings: 1000,
  failedTests: 5000,
  artifactBytes: 128 * MiB,
  reportBytes: 128 * MiB,
  configFileBytes: 4 * MiB,
  /** Folders within folders, and elements within elements. */
  nesting: 256,

  /** What one fetch of source refs may bring, compressed. */
  fetchBytes: 512 * MiB,
  /** The largest object that is ever held whole. Git takes a larger file for binary. */
  objectBytes: 64 * MiB,
  /** The commits and trees that are read for one change. */
  historyBytes: 1024 * MiB,
  commitsPerChange: 10_000,
  changedFiles: 100_000,
  /** No policy bounds these, and each is journaled with its proposal. */
  interimEdits: 20_000,
  pathBytes: 16 * MiB,
  /** The file contents that a person or a reviewer is shown for one change. */
  diffBytes: 64 * MiB,
  /** A line costs far more memory than its bytes, so a limit on bytes alone would not stop a file of line feeds. */
  diffLinesRead: 4_000_000,
  diffLinesChanged: 1_000_000,

  openRequestsPerBuilder: 10_000,
  callsPerMinute: 30_000,
  longPollsPerIdentity: 1000,
  longPollSeconds: 300,
  /** Bodies that are still arriving, whoever sends them, less the first `freeBodyBytes` of each. */
  arrivingBytes: 128 * MiB,
  freeBodyBytes: 16 * KiB,
  bodySeconds: 60,
  clockSkewSeconds: 600,
  tokenSeconds: 12 * 3600,

  localGitSeconds: 120,
  remoteGitSeconds: 600,
  repackSeconds: 3600,
} as const;

export const inMiB = (bytes: number): string => `${bytes / MiB} MiB`;
