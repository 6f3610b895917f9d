import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { GateError, messageOf } from "../errors.ts";

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is taken",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
};

/** Starts listening on HOST:PORT, and returns the address with the port that it got. */
export async function listenOn(server: Server, address: string): Promise<string> {
  const [, host = "", port = ""] = /^(.+):(\d{1,5})$/.exec(address) ?? [];
  if (!host || Number(port) > 65_535)
    throw new GateError("usage", `${address} is not a host and a port.`, "Write it as in: --listen 127.0.0.1:8470");
  try {
    await once(server.listen({ host: host.replace(/^\[|\]$/g, ""), port: Number(port), backlog: 4096 }), "listening");
  } catch (cause) {
    const why = CAUSES[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause);
    throw new GateError(
      "cannot_listen",
      `Cannot listen on ${address}: ${why}.`,
      "Stop what is using it, or choose another: --listen HOST:PORT",
      { cause },
    );
  }
  return `${host}:${(server.address() as AddressInfo).port}`;
}
