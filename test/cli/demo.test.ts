import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { Shell } from "./shell.ts";

test("with no terminal the demo plays every part, exits 0 and leaves nothing behind", async () => {
  const dir = scratch();
  const said = await new Shell(dir, { env: { TMPDIR: dir } }).sees("demo");
  expect(
    said
      .replace(/1:\d+/g, "1:<port>")
      .replace(/token=[\w.-]+/, "token=<token>")
      .replace(/gate-demo-\w+/, "gate-demo"),
  ).toMatchInlineSnapshot(`
    "
    A real gate at http://127.0.0.1:<port> guards main in a new repository, in ~/gate-demo
    The builders, the reviewer and the test runner are scripted, and each signs with its own key.

    1. A routine change lands with no person
      alex proposes <short>, ci signs its tests, and review-bot signs its review.
      ok greet-shoppers is on main

    2. Five changes on one base land through the queue
      Each is reviewed once, and nobody rebases.
      ok main holds all 5 changes
      ok ci tested the very commit that main now points to, <short>

    3. A commit that was swapped after its proposal is refused
      blair proposes <short>, then pushes <short> in its place. The first passes review.
      ok blocked: source_moved
      ok main has not moved

    4. A sensitive change waits for a person, and no agent can stand in
      alex changes src/auth/session.js. It passes its tests and its review.
      ok review-bot signs an approval, and is refused: not_permitted
      ok held: approval_missing
      ok main has not moved

    While the demo runs, this opens the dashboard as dana:

    http://127.0.0.1:<port>/ui/#token=<token>

    5. There is no terminal, so the demo approves it itself, as dana
      gate approve shorter-sessions --commit <commit>
      ok shorter-sessions is on main

    Every outcome was as expected. Run this in a terminal to play dana yourself.
    (exit 0)
    "
  `);
  expect(readdirSync(dir)).toEqual([]);
});
