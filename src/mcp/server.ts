import { readFileSync } from "node:fs";
import { finished } from "node:stream/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { GateClient } from "../client/client.ts";
import type { Me } from "../views/gate.ts";
import { buildingTools } from "./building.ts";
import { Desk } from "./desk.ts";
import { readingTools } from "./reading.ts";
import { reviewingTools } from "./reviewing.ts";

function instructionsFor({ name, roles, repositories }: Me): string {
  const lanes = repositories.flatMap(({ name, lane, target_ref }) =>
    lane ? `In ${name}, push to a branch below ${lane} and never to ${target_ref}.` : [],
  );
  return [
    `You act as ${name}, a ${roles.join(" and ")} at a merge gate. A refusal has a code and a remedy.`,
    ...(lanes.length > 0 ? [...lanes, "Then call propose, and wait."] : []),
    ...(roles.includes("reviewer") ? ["To review, call claim, packet and then verdict."] : []),
    "No tool approves, waives or operates. When only a person is missing, stop and say so.",
  ].join(" ");
}

/** Serves one agent on standard input and output, until it goes away. */
export async function serveMcp(client: GateClient, me: Me): Promise<void> {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const desk = new Desk(client);
  const tools = [
    ...(me.roles.includes("builder") ? buildingTools(client) : []),
    ...(me.roles.includes("reviewer") ? reviewingTools(client, desk) : []),
    ...readingTools(client),
  ];
  const serving = serveStdio(() => {
    const server = new McpServer({ name: "promotion-gate", version }, { instructions: instructionsFor(me) });
    for (const register of tools) register(server);
    return server;
  });
  await new Promise((gone) => {
    process.once("SIGINT", gone).once("SIGTERM", gone);
    finished(process.stdin).then(gone, gone);
  });
  await serving.close();
  await desk.clear();
}
