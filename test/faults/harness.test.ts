import { expect, test } from "vitest";
import { ofKind } from "../../src/journal/entries.ts";
import { eventually } from "../support/processes.ts";
import { MAIN } from "../support/repo.ts";
import { Crowd } from "./crowd.ts";
import { aftermathOf, brokenPromises, landingsIn } from "./promises.ts";
import { openSite } from "./site.ts";

const namesOfBroken = (aftermath) => Object.keys(brokenPromises(aftermath));

test("the harness passes a sound run, and notices each kind of harm that is planted in it", async () => {
  const site = await openSite();
  const crowd = new Crowd(site, "calm");
  await crowd.finish(60);
  const sound = await aftermathOf(site, crowd);
  expect(brokenPromises(sound)).toEqual({});

  const { entries, requests } = sound;
  const withdrawal = {
    kind: "control",
    payload: { action: "withdraw", request_id: landingsIn(entries)[0].request_id },
  };
  const retold = (changes) => namesOfBroken({ ...sound, ...changes });
  expect(retold({ entries: [...entries, ofKind(entries, "receipt")[0]] })).toEqual(["each change landed at most once"]);
  expect(retold({ entries: [withdrawal, ...entries] })).toEqual([expect.stringContaining("withdrawn")]);
  expect(retold({ requests: [{ ...requests[0], state: "queued" }] })).toEqual(["the queue drained"]);

  const [{ remote }] = site.repositories;
  remote.commit(MAIN, [remote.tip()], { "hotfix.txt": "pushed past the gate\n" });
  await eventually(async () => (await site.world.journal()).filter(({ kind }) => kind === "move").length > 2);
  expect(namesOfBroken(await aftermathOf(site, crowd))).toEqual([
    "each change landed at most once",
    "every tip passed its checks",
    "no bypass was journaled",
    "the audit verifies",
  ]);

  await site.world.sql((db) =>
    db("journal")
      .where({ seq: ofKind(entries, "verdict")[0].seq })
      .delete(),
  );
  expect(namesOfBroken(await aftermathOf(site, crowd))).toContain("no acknowledged record is lost");
});
