import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { GateError } from "../errors.ts";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store"];
const MACOS = ["/System", "/Library", "/dev", "/private/etc", "/private/var/select"];
/** Where, among those, a service keeps its own files. */
const SETTINGS = ["/etc", "/usr/local/etc", "/usr/local/var"];
const OPEN_TO_ALL = { file: 0o004, folder: 0o005 };
/** What programs need from beside their folder. Not all of its parent: ~/.cargo and ~/.local hold credentials. */
const BESIDE_PROGRAMS = ["lib", "lib64", "libexec", "include", "conf", "versions"];
/** The sandbox runtime opens these to every command. They would be shared between jobs, and with other programs. */
const RUNTIME_SHARED = ["/tmp/claude", "/private/tmp/claude"];

/** The runtime takes these as a pattern, so a path that holds one would not be the path that is hidden. */
const WILDCARD = /[*?[\]]/;

const within = (path: string, folder: string): boolean => join(path, "/").startsWith(join(folder, "/"));
const real = (paths: string[]): string[] => paths.filter((path) => existsSync(path)).map((path) => realpathSync(path));

/** What not every account may read, but the worker's perhaps can: password hashes, host keys, a gate's secrets. */
export function privateIn(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return [];
    const open = OPEN_TO_ALL[stats.isDirectory() ? "folder" : "file"];
    if ((stats.mode & open) !== open) return path;
    return stats.isDirectory() ? privateIn(path) : [];
  });
}

/** The folders on PATH and what their programs load, unless that would show something private. */
function toolchains(searchPath: string, hidden: string[]): string[] {
  const personal = real([homedir(), tmpdir()]);
  const isPersonal = (folder: string): boolean => personal.some((path) => within(path, folder));
  const folders = searchPath.split(delimiter).filter(isAbsolute);
  const prefixes = real(folders)
    .filter((folder) => ["bin", "shims"].includes(basename(folder)))
    .map(dirname)
    .filter((prefix) => !isPersonal(prefix));
  return [...folders, ...prefixes.flatMap((prefix) => BESIDE_PROGRAMS.map((name) => join(prefix, name)))]
    .filter((path) => existsSync(path) && !WILDCARD.test(path))
    .flatMap((path) => [path, realpathSync(path)])
    .filter((path) => !isPersonal(realpathSync(path)) && !hidden.some((secret) => within(realpathSync(path), secret)));
}

export interface Access {
  read: string[];
  write: string[];
  hide: string[];
  /** The command's PATH. */
  searchPath: string;
}

/** The runtime's file rules for a command. Everything is hidden, and then what it needs is shown. */
export function viewOf({ read, write, hide, searchPath }: Access): Record<string, string[]> {
  const [readable, writable, hidden] = [real(read), real(write), real(hide)];
  // What was asked for by name is still shown.
  const secrets = real(SETTINGS)
    .flatMap(privateIn)
    .filter((path) => !readable.includes(path));
  const ambiguous = [...readable, ...writable, ...hidden, ...secrets].find((path) => WILDCARD.test(path));
  if (ambiguous) {
    const remedy = "Move it to a path without *, ?, [ or ].";
    throw new GateError("sandbox_unavailable", `The sandbox cannot show or hide ${ambiguous}.`, remedy);
  }
  const system = process.platform === "darwin" ? [...SYSTEM, ...MACOS] : SYSTEM;
  const shared = real(RUNTIME_SHARED);
  const sharedFiles = shared.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const shown = [...system, ...toolchains(searchPath, hidden), ...readable];
  return {
    // A readable folder is mounted over a writable one inside it. Hiding the inner one has it mounted again, on top.
    denyRead: ["/", ...real([homedir()]), ...secrets, ...sharedFiles, ...hidden, ...writable],
    allowRead: [...new Set(shown)].filter((path) => !hidden.includes(path)),
    allowWrite: writable,
    denyWrite: shared,
  };
}
