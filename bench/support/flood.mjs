import { createPublicKey, verify } from "node:crypto";
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { inParallel, time } from "./measure.mjs";

/** Opens requests that wait for their checks, and signs `count` verdicts on them. */
export async function signVerdicts(bench, count) {
  const changes = await bench.commit(
    Array.from({ length: count / 20 }, (_, i) => ({ [`flood/${performance.now()}/${i}.txt`]: `${i}\n` })),
  );
  await inParallel(changes, 16, bench.propose);
  return Promise.all(
    Array.from({ length: count }, (_, i) =>
      bench.as.first.sign("verdict", bench.approving(changes[i % changes.length])),
    ),
  );
}

export const timeIntake = (bench, verdicts) =>
  time(() => inParallel(verdicts, 32, (jws) => bench.as.first.send("verdict", jws)));

/** The least that taking these records durably could cost, one at a time. */
export async function timeBareLoop(bench, verdicts) {
  const [key, file] = [
    createPublicKey({ key: bench.keys.first, format: "jwk" }),
    openSync(join(bench.dir, "bare"), "a"),
  ];
  const ms = await time(() => {
    for (const jws of verdicts) {
      const [header, payload, signature] = jws.split(".");
      if (!verify(null, Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url")))
        throw new Error("bad signature");
      writeSync(file, jws);
      fsyncSync(file);
    }
  });
  closeSync(file);
  return ms;
}
