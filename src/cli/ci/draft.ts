import { readFile, writeFile } from "node:fs/promises";
import * as z from "zod";
import { draftOf, signDraft } from "../../client/oidc.ts";
import { GateError } from "../../errors.ts";
import { parseYaml, valueOrThrow } from "../../home/yaml.ts";
import type { Evidence } from "../../workers/evidence.ts";
import type { Connection } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { connectAsNobody } from "./connect.ts";

/** GitLab fixes a token's audience before its job starts. So one job drafts the record, and the next one sends it. */

const draft = z.object({
  typ: z.string(),
  key: z.object({ kty: z.literal("OKP"), crv: z.literal("Ed25519"), x: z.string(), d: z.string() }),
  payload: z.string(),
  audience: z.string(),
});

export async function saveDraft(file: string, evidence: Evidence, options: Connection & Printing): Promise<void> {
  const drafted = draftOf("evidence", (await connectAsNobody(options).gate()).id, evidence);
  await writeFile(file, JSON.stringify(drafted));
  print(options, { audience: drafted.audience, record: evidence }, [`GATE_AUDIENCE=${drafted.audience}`]);
}

export async function send(file: string, options: Connection & Printing): Promise<void> {
  const token = process.env.GATE_ID_TOKEN;
  if (!token) {
    const remedy = "Give this job: id_tokens: { GATE_ID_TOKEN: { aud: $GATE_AUDIENCE } }";
    throw new GateError("usage", "GATE_ID_TOKEN is not set.", remedy);
  }
  const drafted = valueOrThrow(parseYaml(draft, file, await readFile(file, "utf8")), "bad_input");
  const { id } = await connectAsNobody(options).send("evidence", await signDraft(drafted, token));
  print(options, { id }, [`Recorded as ${id}`]);
}
