import { once, setMaxListeners } from "node:events";
import express from "express";
import { readGateKeys } from "../home/gate-keys.ts";
import type { Home } from "../home/home.ts";
import { Dispatcher } from "../jobs/dispatcher.ts";
import { endDeadLeases } from "../jobs/leases.ts";
import { openLedger } from "../ledger/ledger.ts";
import { keepMirrorsTidy } from "../ledger/tidy.ts";
import { Allowance } from "./allowance.ts";
import { mountRoutes } from "./app.ts";
import { forgeKeeper } from "./companions/forge.ts";
import { notifier } from "./companions/notify.ts";
import { retention } from "./companions/retention.ts";
import { queueWarmer } from "./companions/warm.ts";
import { listenOn, serverFor } from "./listen.ts";
import type { Api } from "./route.ts";
import { ROUTES } from "./routes.ts";
import { Tokens } from "./tokens.ts";

export interface ApiOptions {
  listen?: string;
  database?: string;
  /** The port is opened only after this. */
  ready?: Promise<unknown>;
}

export interface RunningApi {
  url: string;
  /** Ends long polls at once, and lets other calls finish. */
  stop(): Promise<void>;
}

const COMPANIONS = [notifier, forgeKeeper, retention, queueWarmer];
const LEASE_SWEEP_MS = 500;
const DRAIN_MS = 10_000;

export async function startApi(
  home: Home,
  { listen = home.settings.listen, database, ready }: ApiOptions = {},
): Promise<RunningApi> {
  readGateKeys(home.dir);
  const app = express();
  const server = await serverFor(home, app);
  const ledger = await openLedger({ home, side: "api", database });
  const draining = new AbortController();
  setMaxListeners(0, draining.signal);
  const api: Api = {
    ledger,
    dispatcher: new Dispatcher(ledger),
    tokens: new Tokens(ledger),
    allowance: new Allowance(),
    draining: draining.signal,
  };
  mountRoutes(app, api, ROUTES);
  const address = await Promise.resolve(ready)
    .then(() => listenOn(server, listen))
    .catch(async (error) => {
      await ledger.close();
      throw error;
    });
  const url = `${home.settings.tls ? "https" : "http"}://${address}`;
  ledger.log.info({ url, id: ledger.id }, "serving");
  const timers = [setInterval(() => endDeadLeases(ledger).catch(() => {}), LEASE_SWEEP_MS), keepMirrorsTidy(ledger)];
  const companions = Promise.all(COMPANIONS.map((companion) => companion(api)));

  return {
    url,
    async stop() {
      for (const timer of timers) clearInterval(timer);
      const closed = once(server.close(), "close");
      draining.abort();
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const limit = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await Promise.all([closed, companions]);
      clearInterval(sweep);
      clearTimeout(limit);
      await ledger.close();
    },
  };
}
