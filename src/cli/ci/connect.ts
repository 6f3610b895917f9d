import { GateClient } from "../../client/client.ts";
import { actionsIssuer, OidcClient } from "../../client/oidc.ts";
import { GateError } from "../../errors.ts";
import { generateKey } from "../../records/signer.ts";
import type { Connection } from "../connect.ts";

function addressIn({ url }: Connection): { url: string; allowHttp: boolean } {
  if (url) return { url, allowHttp: process.env.GATE_ALLOW_HTTP === "1" };
  throw new GateError("usage", "No gate is named.", "Set GATE_URL, or give --url");
}

/** A client for which the GitHub Actions job's issuer vouches. */
export const connectAsJob = (options: Connection): GateClient =>
  new OidcClient(addressIn(options), actionsIssuer(process.env));

/** A client that can only ask who the gate is, and send what has been signed. */
export const connectAsNobody = (options: Connection): GateClient =>
  new GateClient({ ...addressIn(options), key: generateKey() });
