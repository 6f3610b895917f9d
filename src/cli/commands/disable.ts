import { identitySwitch } from "../switches.ts";

export default identitySwitch("disable", "Disabled")
  .summary("Suspend an identity or a role")
  .description(
    "Refuse an identity's or a role's records, and suspend whatever they have permitted. Their objections still stand.",
  )
  .example(
    'gate disable review-bot --reason "Suspected prompt injection"',
    'gate disable --role builder --reason "Stop the fleet"',
  );
