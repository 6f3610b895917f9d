#!/usr/bin/env node
if (process.argv[2] === "status") await import("./status-only.ts");
else {
  const [{ run }, { loadProgram }] = await Promise.all([import("./run.ts"), import("./program.ts")]);
  await run(loadProgram);
}
