import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { spelledOut } from "../change/visible.ts";
import { GateError } from "../errors.ts";
import { decryptKey, type EncryptedJwk } from "../home/private-key.ts";
import type { PrivateJwk } from "../records/signer.ts";

const ATTEMPTS = 3;

/** Whether a person is there to read and to answer. */
export const hasTerminal = (): boolean => process.stdin.isTTY === true && process.stderr.isTTY === true;

/** One line from the terminal. The end of input is an empty answer, and Ctrl-C ends the program as it does elsewhere. */
export function ask(question: string, { secret = false } = {}): Promise<string> {
  // With no output, readline still turns the terminal's own echo off, and has nowhere to echo to.
  const output = secret ? undefined : process.stderr;
  const terminal = createInterface({ input: process.stdin, output, terminal: true, prompt: spelledOut(question) });
  if (secret) process.stderr.write(spelledOut(question));
  else terminal.prompt();
  return new Promise((resolve) => {
    let answer: string | undefined;
    terminal.once("line", (line) => {
      answer = line;
      terminal.close();
    });
    terminal.once("SIGINT", () => process.kill(process.pid, "SIGINT"));
    terminal.once("close", () => {
      if (secret || answer === undefined) process.stderr.write("\n");
      resolve(answer ?? "");
    });
  });
}

export interface PassphraseSource {
  passphraseFile?: string;
}

async function firstLineOf(file: string): Promise<string> {
  return new TextDecoder().decode(await readFile(file)).split(/\r?\n/)[0] ?? "";
}

export async function unlock(
  key: EncryptedJwk,
  file: string,
  { passphraseFile }: PassphraseSource,
): Promise<PrivateJwk> {
  if (passphraseFile) return decryptKey(key, await firstLineOf(passphraseFile));
  if (!hasTerminal()) {
    const problem = `${file} is encrypted, and there is no terminal on which to ask for its passphrase.`;
    throw new GateError("usage", problem, "Run this in a terminal, or give --passphrase-file FILE");
  }
  for (let attempt = 1; ; attempt++) {
    const passphrase = await ask(attempt === 1 ? `Passphrase for ${file}: ` : "That is not it. Passphrase: ", {
      secret: true,
    });
    try {
      return decryptKey(key, passphrase);
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
    }
  }
}

export async function newPassphrase({ passphraseFile }: PassphraseSource): Promise<string> {
  const otherwise = "or give --no-passphrase to leave the key open to whatever runs as you.";
  if (!passphraseFile && !hasTerminal()) {
    const problem = "A person's key is encrypted, and there is no terminal on which to ask for a passphrase.";
    throw new GateError("usage", problem, `Run this in a terminal, give --passphrase-file FILE, ${otherwise}`);
  }
  const passphrase = await (passphraseFile ? firstLineOf(passphraseFile) : ask("New passphrase: ", { secret: true }));
  if (!passphrase) throw new GateError("bad_input", "The passphrase is empty.", `Choose one, ${otherwise}`);
  if (!passphraseFile && (await ask("The same again: ", { secret: true })) !== passphrase) {
    throw new GateError("bad_input", "The two passphrases differ.", "No key was made. Run the command again.");
  }
  return passphrase;
}
