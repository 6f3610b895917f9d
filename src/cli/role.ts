import { GateError } from "../errors.ts";
import type { Role } from "../records/fields.ts";
import type { Me } from "../views/gate.ts";

/** The gate would refuse the record anyway, but only once a diff had been read or a check had run for nothing. */
export function assertRole({ name, roles }: Me, role: Role): void {
  if (roles.includes(role)) return;
  const problem = `This takes the ${role} role, and ${name} is ${roles.join(" and ")}.`;
  throw new GateError("not_permitted", problem, "Name the right key with --key or GATE_KEY");
}
