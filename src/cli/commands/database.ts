import { command } from "../command.ts";
import { databaseOption, onDatabase, type Storage } from "../database.ts";
import { type Printing, print } from "../output.ts";

async function move(options: Storage & Printing & { to: string }): Promise<void> {
  const { moveDatabase } = await import("../../journal/copy.ts");
  const moved = await onDatabase(options, { existing: true }, (from) =>
    onDatabase({ ...options, database: options.to }, {}, async (to) => ({
      from: from.name,
      to: to.name,
      head: await moveDatabase(from, to),
    })),
  );
  print(options, moved, [
    `Copied the journal, to entry ${moved.head.seq}, to ${moved.to} and verified its chain there.`,
    `Set database in gate.yaml to the new one, then start the gate. ${moved.from} is as it was.`,
  ]);
}

async function rebuildIndexes(options: Storage & Printing): Promise<void> {
  const { reindex } = await import("../../journal/copy.ts");
  const head = await onDatabase(options, { existing: true }, reindex);
  print(options, { head }, [`Verified the chain to entry ${head.seq}, and rebuilt the indexes from it.`]);
}

const database = command("database", "operator")
  .summary("Move the database, or rebuild its indexes")
  .description("Move the database, or rebuild its indexes. Stop the gate first.")
  .example("gate database move --to postgres://gate@db.internal/gate --home ~/gate");

database
  .subcommand("move")
  .summary("Copy a stopped gate's database to an empty one")
  .description("Copy a stopped gate's database to an empty one, as from SQLite to PostgreSQL, with its chain intact.")
  .requiredOption("--to <url>", "the empty database")
  .atHome()
  .addOption(databaseOption())
  .printing()
  .example("gate database move --to postgres://gate@db.internal/gate --home ~/gate")
  .action(move);

database
  .subcommand("reindex")
  .summary("Rebuild the indexes from the journal")
  .description("Check a stopped gate's chain, and rebuild the indexes from it. The journal is not changed.")
  .atHome()
  .addOption(databaseOption())
  .printing()
  .example("gate database reindex --home ~/gate")
  .action(rebuildIndexes);

export default database;
