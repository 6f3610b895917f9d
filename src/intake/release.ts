import { GateError } from "../errors.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import { isListed } from "../policy/keyring.ts";
import { short } from "../text.ts";
import { type Admit, permit } from "./arrival.ts";

/** Only a commit that the target itself pointed to was tested whole. One in the middle of a batch was not. */
export const admitRelease: Admit<"release"> = async (arrival) => {
  const { repository, commit } = arrival.record.payload;
  await permit(arrival, { repository, role: "releaser", deed: "release" }, ({ policy }) =>
    isListed(policy.releasers, arrival.identity),
  );
  const receipts = ofKind(await arrival.reading.topics([topic.commit(repository, commit)]), "receipt");
  if (receipts.some(({ payload }) => payload.to === commit)) return { notes: {} };
  const tip = receipts.at(-1)?.payload.to;
  throw new GateError(
    "not_promoted",
    `The gate never moved the target of ${repository} to ${short(commit)}.`,
    tip
      ? `It landed as part of ${tip}. Release that.`
      : "Land it through the gate first, and release the commit that the target then points to.",
  );
};
