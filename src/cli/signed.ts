import type { GateClient } from "../client/client.ts";
import type { Subject } from "../records/schemas.ts";
import { type Printing, print, say } from "./output.ts";
import { statusLines } from "./render/status.ts";

type About = Pick<Subject, "repository" | "request_id">;

/** Says that a record about a request was accepted, and where the request then stands. */
export async function printSigned(
  client: GateClient,
  options: Printing,
  posted: { id: string; record: object },
  request: About,
  what: string,
): Promise<void> {
  print(options, posted, [what]);
  if (options.json) return;
  // The record is durable, so a failure to read the status must not look like a failure to sign.
  const status = await client.status(request).catch(() => undefined);
  if (status) say(["", ...statusLines(status)]);
}
