import { accessSync, constants, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellWords } from "../client/wording.ts";
import { sha256 } from "../digest.ts";
import { exposureOf } from "../home/private-key-place.ts";
import { some } from "../text.ts";
import { failed, ok, unknown, type Verdict } from "./finding.ts";

const OTHERS = { any: 0o077, write: 0o022 };
const STICKY = 0o1000;

type Mode = "R_OK" | "W_OK" | "X_OK";

function refusalOf(mode: Mode, path: string): string | undefined {
  try {
    accessSync(path, constants[mode]);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

export const may = (mode: Mode, path: string): boolean => !refusalOf(mode, path);

/** It may exist, but this account is kept out. */
export const isClosed = (path: string): boolean => refusalOf("R_OK", path) === "EACCES";

const within = (dir: string): string[] =>
  may("R_OK", dir) ? readdirSync(dir, { recursive: true, encoding: "utf8" }).map((name) => join(dir, name)) : [];

const above = (path: string): string[] => (path === dirname(path) ? [] : [dirname(path), ...above(dirname(path))]);

export const secretFolders = (home: string): string[] => ["api", "promoter"].map((side) => join(home, "secrets", side));

/** Whoever can write one of these decides what lands. */
export function controllingPaths(home: string): string[] {
  const folders = ["policy", "keys"].map((name) => join(home, name));
  const files = ["gate.yaml", "gate-keys.json", "secrets"].map((name) => join(home, name));
  return [home, ...files, ...folders, ...folders.flatMap(within)].filter((path) => existsSync(path));
}

/** Whoever can write one of these can put another home in this one's place, or in that of a link to it. */
export function enclosingFolders(home: string): string[] {
  const folders = new Set([home, ...(existsSync(home) ? [realpathSync(home)] : [])].flatMap(above));
  return [...folders].filter((dir) => existsSync(dir) && !(statSync(dir).mode & STICKY));
}

const openTo = (bits: number, paths: string[]): string[] =>
  paths.filter((path) => existsSync(path) && statSync(path).mode & bits);

const chmod = (change: string, paths: string[]): string[] =>
  paths.length > 0 ? [shellWords("chmod", change, ...paths)] : [];

export function checkHomeModes(home: string): Verdict {
  const folders = secretFolders(home);
  const sshKeys = folders.flatMap(within).filter((path) => path.endsWith(".ssh-key"));
  const exposed = openTo(OTHERS.any, [...folders, ...sshKeys]);
  const writable = openTo(OTHERS.write, [...enclosingFolders(home), ...controllingPaths(home), join(home, "data")]);
  if (exposed.length + writable.length === 0)
    return ok("Only their owners can open the secrets, or write the policies and keys.");
  const said = [
    exposed.length > 0 && `Other accounts can open ${some(exposed)}.`,
    writable.length > 0 && `Other accounts can write ${some(writable)}.`,
  ];
  return failed(said.filter(Boolean).join(" "), [...chmod("go=", exposed), ...chmod("go-w", writable)].join(" && "));
}

export function checkKeyFile(file: string): Verdict {
  const place = exposureOf(file);
  if (statSync(file).mode & OTHERS.any)
    return failed(`Other accounts can open ${file}.`, shellWords("chmod", "600", file));
  return place ? failed(`${file} is in ${place}.`, "Move it out of there.") : ok(`Only its owner can open ${file}.`);
}

/** A token may be saved with a user's name before it. */
const secretIn = (file: string): string =>
  sha256(
    readFileSync(file, "utf8")
      .trim()
      .replace(/^[^:\n]+:(?=\S+$)/, ""),
  );

const credentialsIn = (dir: string): string[] => within(dir).filter((path) => /\.(token|pem|ssh-key)$/.test(path));

export function checkSecretsApart(home: string): Verdict {
  const [api = "", promoter = ""] = secretFolders(home);
  if (!may("R_OK", api) || !may("R_OK", promoter))
    return unknown("This account cannot read both folders of secrets.", "Run gate doctor as one that can.");
  const pushing = new Set(credentialsIn(promoter).map(secretIn));
  const shared = credentialsIn(api).filter((file) => pushing.has(secretIn(file)));
  if (shared.length === 0) return ok("No credential of the promoter's is also among the API's.");
  return failed(
    `The promoter's credential is also in ${some(shared)}.`,
    "Revoke it. Give the promoter a new one, and the API one of its own that cannot push.",
  );
}
