import { resolve } from "node:path";
import { command } from "../command.ts";
import { databaseOption, onDatabase, type Storage } from "../database.ts";
import { type Printing, print } from "../output.ts";

export default command("backup", "operator")
  .summary("Back up the database, while the gate runs")
  .description(
    "Copy the journal, artifacts and change packs to one SQLite file, checking the chain. The gate may be running.",
  )
  .argument("<file>", "the backup, which must not exist yet")
  .atHome()
  .addOption(databaseOption())
  .printing()
  .example("gate backup /backups/gate-monday.db --home ~/gate")
  .action(async (path: string, options: Storage & Printing) => {
    const [{ backUp }, file] = [await import("../../journal/backup.ts"), resolve(path)];
    const head = await onDatabase(options, { existing: true }, (database) => backUp(database, file));
    print(options, { file, head }, [
      `Backed up the journal, to entry ${head.seq}, in ${file}`,
      "It holds the database alone. Keep a copy of the home's other files too, secrets/ included.",
    ]);
  });
