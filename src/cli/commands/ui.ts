import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { dashboardUrl, openInBrowser } from "../dashboard.ts";
import { note, type Printing, print } from "../output.ts";

export default command("ui", "anyone")
  .summary("Open the dashboard")
  .description(
    "Print the dashboard's address, and open it in a browser. The address holds an access token, so whoever has it reads as you for 8 hours. It cannot approve anything.",
  )
  .option("--no-open", "only print the address, as --json does")
  .connected()
  .printing()
  .example("gate ui", "BROWSER=firefox gate ui")
  .action(async (options: Connection & Printing & { open: boolean }) => {
    const client = await connect(options);
    // A key that the gate refuses is better reported here than in a browser.
    const { name } = await client.me();
    const url = await dashboardUrl(client);
    print(options, { url }, [url]);
    if (options.json) return;
    note([`Whoever has this address reads as ${name} for 8 hours.`]);
    if (options.open && !(await openInBrowser(url))) note(["No browser could be started. Paste it into one."]);
  });
