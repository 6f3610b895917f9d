import { fetchAttestation } from "../../client/audit.ts";
import { GateError } from "../../errors.ts";
import { isOid } from "../../git/objects.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { cloneHere, type InRepository, repositoryMeant } from "../request.ts";

export async function attestation(name: string, options: Connection & Printing & InRepository): Promise<void> {
  const client = await connect(options);
  const commit = isOid(name) ? name : await (await cloneHere())?.commit(name);
  if (!commit) throw new GateError("not_found", `No clone here knows the commit ${name}.`, "Give its full id.");
  const envelope = await fetchAttestation(client, (await repositoryMeant(client, options)).name, commit);
  print(options, envelope, [JSON.stringify(envelope)]);
}
