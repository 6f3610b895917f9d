const MiB = 1024 * 1024;

/** Hard limits, set above real use. Input past one is refused at once. docs/operations.md lists them. */
export const LIMITS = {
  recordBytes: 2 * MiB,
  artifactBytes: 128 * MiB,
  reportBytes: 128 * MiB,
  configFileBytes: 4 * MiB,
  /** What one fetch of source refs may bring. */
  fetchBytes: 2048 * MiB,
  /** The file contents that a person or a reviewer is shown for one change. */
  diffBytes: 64 * MiB,
  changedFiles: 100_000,
  commitsPerChange: 10_000,
  /** Folders within folders, and elements within elements. */
  nesting: 256,
  findings: 1000,
  failedTests: 5000,
  openRequestsPerBuilder: 10_000,
  longPollSeconds: 300,
  longPollsPerIdentity: 1000,
  callsPerMinute: 30_000,
  clockSkewSeconds: 600,
  tokenSeconds: 12 * 3600,
  localGitSeconds: 120,
  remoteGitSeconds: 600,
} as const;
