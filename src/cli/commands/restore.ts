import { resolve } from "node:path";
import { command } from "../command.ts";
import { databaseOption, onDatabase, type Storage } from "../database.ts";
import { type Printing, print } from "../output.ts";

export default command("restore", "operator")
  .summary("Fill an empty database from a backup")
  .description("Fill an empty database from a backup, checking the chain. It never overwrites a journal.")
  .argument("<file>", "what gate backup wrote")
  .atHome()
  .addOption(databaseOption())
  .printing()
  .example("gate restore /backups/gate-monday.db --home ~/gate")
  .action(async (file: string, options: Storage & Printing) => {
    const { copyDatabase } = await import("../../journal/copy.ts");
    const restored = await onDatabase({ ...options, database: resolve(file) }, { existing: true }, (backup) =>
      onDatabase(options, {}, async (database) => ({
        database: database.name,
        head: await copyDatabase(backup, database),
      })),
    );
    print(options, restored, [
      `Restored the journal, to entry ${restored.head.seq}, in ${restored.database}`,
      "Start the gate. If the promoter had seen later entries, it lands nothing until an operator accepts their loss.",
      "Its log, and the status of each waiting change, then give the command.",
    ]);
  });
