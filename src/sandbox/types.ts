export interface Command {
  /** The program and its arguments. No shell reads them. */
  argv: string[];
  /** The working folder. It may be read, and written only if `write` lists it. */
  cwd: string;
  /** Nothing else is inherited. `PATH` defaults to the worker's, and `HOME` and `TMPDIR` to new, empty folders. */
  env?: Record<string, string>;
  /** Absolute paths that it may read, besides the system's programs and the toolchains on `PATH`. */
  read?: string[];
  /** Absolute paths that it may read and write. */
  write?: string[];
  /** Absolute paths that it may not see, even inside the above. Only a `read` or `write` path within one shows. */
  hide?: string[];
  /** "example.com", "*.example.com" or "127.0.0.1:8080", reached through the proxy that `HTTPS_PROXY` names. */
  network?: string[];
  /** On Linux, lets it make Unix sockets, as a sandbox of its own must. It can then reach those in folders that it may read. */
  unixSockets?: boolean;
  stdin?: string | Uint8Array;
  /** Sends standard error to `stdout`, in the order written, as for a log. */
  mergeOutput?: boolean;
  timeoutSeconds: number;
  /** Ends it as its time limit would, with its output kept. */
  deadline?: AbortSignal;
  signal?: AbortSignal;
}

export interface Finished {
  /** 128 + n after signal n, as in a shell. */
  exitCode: number;
  timedOut: boolean;
  stdout: Buffer;
  stderr: Buffer;
  /** Output passed its limit, and a note stands for its middle. */
  truncated: boolean;
}

export interface Sandbox {
  /** False when the operator chose to go without one. Then paths and hosts are not enforced. */
  readonly isolated: boolean;
  /**
   * Resolves once the command has ended and whatever it left running has been killed. Rejects with the signal's
   * reason if aborted, and with `sandbox_unavailable` if the fault is the sandbox's and not the command's.
   */
  run(command: Command): Promise<Finished>;
}
