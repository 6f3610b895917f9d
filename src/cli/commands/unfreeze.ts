import { repositorySwitch } from "../switches.ts";

export default repositorySwitch("unfreeze", "Unfroze")
  .summary("Let changes land again")
  .description("Let changes land again. After a bypass or a rewind, this also adopts the target's current tip.")
  .example('gate unfreeze --repository shop --reason "Release 4.2 is out"');
