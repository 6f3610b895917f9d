import * as z from "zod";
import { name } from "../records/fields.ts";

const CREDENTIALS = [
  // In HTTP a token may pose as the user name, or come in the query.
  /(?:https?|ftps?):\/\/(?:[^/]*@|.*\?)/i,
  // A password in any URL, even one with a slash in it. A port is not one.
  /:\/\/[^/:@[]*:(?!\d*\/).*@/,
  // user:password@host:path
  /^[^/:@]*:[^/]*@/,
];

// Policies are journaled and exported. No message may repeat the value.
export const hasNoCredential = z.refine<string>(
  (address) => !CREDENTIALS.some((sign) => sign.test(address)),
  "holds a user name, password or token, which would reach the journal. Remove it: credentials go under secrets/.",
);

const appId = z.int().min(1).optional();

const apps = z
  .strictObject({
    read: appId.describe("Fetches for the API, and reads pull requests."),
    push: appId.describe("Moves the target. Only the promoter holds its key."),
    publish: appId.describe("Posts checks, reviews, comments and issues."),
    dispatch: appId.describe("Starts workflows."),
  })
  .refine(({ push, ...others }) => push === undefined || !Object.values(others).includes(push), {
    path: ["push"],
    error: "this App has another purpose too, so the API would hold a key that can push. Create an App for push alone.",
  });

export const forge = z
  .strictObject({
    kind: z.enum(["github", "gitea"]).describe("Which forge hosts the remote."),
    api: z
      .url({ protocol: /^https?$/, error: "must be an https:// URL" })
      .check(hasNoCredential)
      .optional()
      .describe("The address of its API. The default follows from the remote."),
    repository: z
      .string()
      .regex(/^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/, "must be owner/name, as in acme/payments")
      .optional()
      .describe("The repository there, as owner/name. The default follows from the remote."),
    apps: apps.optional().describe("The id of the GitHub App for each purpose. A purpose with none uses a token."),
    relay: name.optional().describe("The identity that proposes pull requests for their authors."),
    file_preexisting: z.boolean().default(false).describe("File findings that predate a change as issues."),
  })
  .refine(({ kind, apps }) => kind === "github" || !apps, {
    path: ["apps"],
    error: "only GitHub has Apps. Remove this, and put tokens under secrets/.",
  });

export type ForgeRule = z.infer<typeof forge>;

/** What a credential on the forge is for. Each purpose has its own. */
export type Purpose = keyof z.infer<typeof apps>;
