import * as z from "zod";
import { line, name } from "../records/fields.ts";

const secretFile = z.string().regex(/^\w[\w.-]*$/, "must be the name of a file in secrets/api/, with no folder");

export const webhookUrl = z.url({ protocol: /^https?$/ }).refine((url) => {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  return !parsed?.username && !parsed?.password;
}, "must not hold a user or a password");

const channel = z
  .strictObject({
    command: z.array(line).min(1).optional().describe("A program and its arguments. It reads the event on stdin."),
    url: webhookUrl.optional().describe("Where to POST the event."),
    url_file: secretFile.optional().describe("In place of url, when the address is itself a secret."),
    secret_file: secretFile.optional().describe("Holds the whsec_ secret that signs each POST."),
  })
  .refine(({ command, url, url_file }) => [command, url, url_file].filter(Boolean).length === 1, {
    error: "needs one of command, url and url_file",
  })
  .refine(({ command, secret_file }) => !(command && secret_file), {
    path: ["secret_file"],
    error: "is for a webhook, not a command",
  });

export const notifySettings = z.record(name, channel);

export type Channel = z.infer<typeof channel>;
