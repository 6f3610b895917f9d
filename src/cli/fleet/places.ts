import { join } from "node:path";
import type { Settings } from "../../home/settings.ts";

export const keyIn = (folder: string, name: string): string => join(folder, `${name}.jwk`);

/** How this machine reaches an API that listens on every address. */
export const ownUrl = (url: string): string => url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//127.0.0.1:");

export const urlOf = ({ listen, tls }: Settings): string => ownUrl(`${tls ? "https" : "http"}://${listen}`);
