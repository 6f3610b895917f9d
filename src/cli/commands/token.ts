import { GateError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { peek } from "../../records/envelope.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { duration } from "../values.ts";

interface Options extends Connection, Printing {
  for?: number;
}

export default command("token", "anyone")
  .summary("Print an access token")
  .description("Print an access token for the HTTP API. It reads, claims jobs and uploads; it never decides anything.")
  .option("--for <time>", "how long it lasts: 1h by default, 12h at most", duration)
  .connected()
  .printing()
  .example("gate token --for 8h")
  .action(async (options: Options) => {
    if (options.for && options.for > LIMITS.tokenSeconds) {
      const most = `${LIMITS.tokenSeconds / 3600}h`;
      throw new GateError("usage", `A token lasts ${most} at most.`, `Give --for ${most} or less.`);
    }
    const token = await (await connect(options)).newToken(options.for);
    const { exp } = peek(token).payload as { exp: number };
    print(options, { token, expires_at: new Date(exp * 1000).toISOString() }, [token]);
  });
