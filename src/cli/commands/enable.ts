import { identitySwitch } from "../switches.ts";

export default identitySwitch("enable", "Enabled")
  .summary("End a suspension")
  .description("Undo gate disable. What the identity or role had permitted counts again.")
  .example('gate enable review-bot --reason "It was a false alarm"');
