// The milestones that a run can reach, from the JSON Schema of a spec.

import { ask } from "raftcheck/api.js";

/** @type {{ const: string, description: string }[] | undefined} */
let known;

/** @returns {Promise<{ name: string, about: string }[]>} */
export async function milestones() {
  known ??= (await ask("schema")).$defs.Milestone.oneOf;
  return (known ?? []).map((one) => ({ name: one.const, about: one.description }));
}
