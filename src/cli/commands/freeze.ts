import { repositorySwitch } from "../switches.ts";

export default repositorySwitch("freeze", "Froze")
  .summary("Stop everything from landing")
  .description(
    "Stop everything from landing. Records are still accepted, so work goes on and lands after gate unfreeze.",
  )
  .example('gate freeze --repository shop --reason "Release 4.2 is being cut"');
