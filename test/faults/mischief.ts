import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Dice } from "./dice.ts";

const KILLS = {
  killApi: 8,
  killPromoter: 5,
  killStarting: 2,
  killPushing: 3,
  killAfterPush: 2,
  killWithPushInFlight: 1,
};
const OUTAGES = { fillDisk: 2, restartDatabase: 2, hangRemote: 1, refuseRemote: 1, dropReplies: 1 };
const LONGEST_OUTAGE_MS = 2500;

/** Whether it came to hold. A fault does not wait long for its moment. */
async function soon(holds, ms = 3000) {
  for (const end = Date.now() + ms; !holds() && Date.now() < end; ) await sleep(5);
  return holds();
}

/** Breaks a site in every way that it must survive. Outages come and go beside the kills, so that they overlap. */
export class Mischief {
  kills = { api: 0, promoter: 0 };
  /** How often each fault was tried. */
  faults = {};
  #site;
  #crowd;
  #seed;

  constructor(site, crowd, seed) {
    [this.#site, this.#crowd, this.#seed] = [site, crowd, seed];
  }

  /** Goes on until there have been this many kills and every kind of outage. Everything is whole on return. */
  async run(kills) {
    const isOver = () => this.kills.api + this.kills.promoter >= kills;
    await Promise.all([this.#keepKilling(isOver), this.#keepFailing(isOver)]);
  }

  #cause(fault, dice) {
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
    return this[fault](dice);
  }

  async #keepKilling(isOver) {
    const [dice, { acknowledged }] = [new Dice(this.#seed, "kills"), this.#crowd];
    while (!isOver()) {
      // Some work is let through first, or a slow machine would only ever kill idle processes.
      const enough = acknowledged.size + dice.below(8);
      await soon(() => acknowledged.size >= enough);
      await this.#cause(dice.weighted(KILLS), dice);
    }
  }

  async #keepFailing(isOver) {
    const dice = new Dice(this.#seed, "outages");
    const outages = { ...OUTAGES, ...(!this.#site.postgres && { restartDatabase: 0 }) };
    const due = Object.keys(outages).filter((outage) => outages[outage] > 0);
    while (due.length > 0 || !isOver()) {
      await dice.pause(2 * LONGEST_OUTAGE_MS);
      await this.#cause(due.shift() ?? dice.weighted(outages), dice);
    }
  }

  async #kill(side, dice) {
    if (await this.#site[side].kill({ orphans: dice.oneIn(2) })) this.kills[side]++;
  }

  async #killAtWork(side, dice) {
    await this.#site[side].ready();
    await dice.pause(400);
    await this.#kill(side, dice);
  }

  killApi = (dice) => this.#killAtWork("api", dice);
  killPromoter = (dice) => this.#killAtWork("promoter", dice);

  async killStarting(dice) {
    const side = dice.pick(["api", "promoter"]);
    await this.#kill(side, dice);
    await dice.pause(1000);
    await this.#kill(side, dice);
  }

  /** The intent has been journaled, and the ref may or may not have moved. */
  async killPushing(dice) {
    const requests = () => this.#site.repositories.flatMap(({ server }) => server.requests);
    const pushes = () => requests().filter(({ url }) => url.endsWith("git-receive-pack")).length;
    const before = pushes();
    if (!(await soon(() => pushes() > before))) return;
    await dice.pause(50);
    await this.#kill("promoter", dice);
  }

  /** The ref has moved, and the promoter has not been told. */
  killAfterPush = (dice) => this.#killInHook("post-receive", dice, async () => {});

  /** The dead promoter's push arrives once its successor is at work. */
  killWithPushInFlight = (dice) =>
    this.#killInHook("pre-receive", dice, async () => {
      await this.#site.promoter.ready();
      await dice.pause(1000);
    });

  async #killInHook(name, dice, meanwhile) {
    const { world, repositories, promoter } = this.#site;
    await promoter.ready();
    const entered = join(world.dir, "entered");
    const script = `#!/bin/sh\ntouch ${entered}\nfor i in $(seq 1200); do [ -e ${entered} ] || break; sleep 0.05; done\n`;
    const hooks = repositories.map(({ remote }) => join(remote.dir, "hooks", name));
    for (const hook of hooks) {
      mkdirSync(join(hook, ".."), { recursive: true });
      writeFileSync(hook, script, { mode: 0o755 });
    }
    const isPushing = await soon(() => existsSync(entered));
    if (isPushing) await this.#kill("promoter", dice);
    for (const hook of hooks) rmSync(hook);
    await (isPushing ? meanwhile() : sleep(100));
    rmSync(entered, { force: true });
  }

  async fillDisk(dice) {
    const { disk, api, promoter, postgres } = this.#site;
    const pids = () => [api.pid, promoter.pid].filter(Boolean);
    disk.fill(pids());
    await dice.pause(LONGEST_OUTAGE_MS);
    disk.free(pids());
    // PostgreSQL gives up when it cannot write its log.
    if (postgres && !(await this.#site.world.sql((db) => db.raw("checkpoint")).catch(() => false)))
      await this.restartDatabase(dice);
  }

  async restartDatabase(dice) {
    const { postgres } = this.#site;
    await postgres.stop(dice.pick(["immediate", "fast"])).catch(() => {});
    await dice.pause(1000);
    await postgres.start();
  }

  /** The remote does what it is asked and says nothing. In the end it answers late, or cuts the connection. */
  async hangRemote(dice) {
    const [{ server }, cuts] = [dice.pick(this.#site.repositories), dice.oneIn(2)];
    const silence = dice.pause(2 * LONGEST_OUTAGE_MS);
    server.beforeReply = () => silence.then(() => cuts && Promise.reject());
    await silence;
    server.beforeReply = undefined;
  }

  refuseRemote = (dice) => this.#failRemote("refuse", dice);
  dropReplies = (dice) => this.#failRemote("drop-reply", dice);

  async #failRemote(fault, dice) {
    const { server } = dice.pick(this.#site.repositories);
    server.fault = fault;
    await dice.pause(2 * LONGEST_OUTAGE_MS);
    server.fault = undefined;
  }
}
