import { GateError } from "../../errors.ts";
import { isEncrypted, readPrivateKey } from "../../home/private-key.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";

const notForAgents = (problem: string): GateError =>
  new GateError(
    "not_permitted",
    `${problem} An agent must never hold a person's key.`,
    "Give the agent a key of its own: gate key new NAME --role builder --home DIR",
  );

export default command("mcp", "anyone")
  .summary("Serve an agent's tools over MCP")
  .description(
    "Serve MCP on standard input and output, with the tools of the key's role. None approves, waives or operates, and a person's key is refused.",
  )
  .connected()
  .example("gate mcp --url http://127.0.0.1:8470 --key ~/.config/promotion-gate/acme/builder-1.jwk")
  .action(async (options: Connection) => {
    // Standard input belongs to the agent, so no passphrase may be asked for there.
    if (options.key && !options.passphraseFile && isEncrypted(await readPrivateKey(options.key)))
      throw notForAgents(`${options.key} is encrypted, as a person's key is.`);
    const client = await connect(options);
    const [me, { serveMcp }] = await Promise.all([client.me(), import("../../mcp/server.ts")]);
    if (me.kind === "human") throw notForAgents(`${me.name} is a person.`);
    await serveMcp(client, me);
  });
