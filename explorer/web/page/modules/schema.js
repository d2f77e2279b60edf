// Reading the JSON Schema of a spec, which gives the page every key, choice and explanation.

import { ask } from "raftcheck/api.js";

/** @typedef {Record<string, any>} Schema */

/** @type {Promise<Schema> | undefined} */
let fetched;

export function specSchema() {
  return (fetched ??= ask("schema"));
}

/**
 * The schema behind a reference, or behind "this or null".
 * @param {Schema} root
 * @param {Schema} schema
 * @returns {Schema}
 */
export function resolve(root, schema) {
  const reference =
    schema.$ref ?? schema.anyOf?.find((/** @type {Schema} */ one) => one.$ref)?.$ref;
  return reference ? root.$defs[reference.split("/").pop()] : schema;
}

/**
 * The names that an enumeration allows.
 * @param {Schema} schema
 * @returns {{ name: string, about?: string }[]}
 */
export function choicesOf(schema) {
  if (schema.oneOf) return schema.oneOf.flatMap(choicesOf);
  const names = schema.enum ?? (schema.const === undefined ? [] : [schema.const]);
  return names.map((/** @type {string} */ name) => ({ name, about: schema.description }));
}

export async function milestones() {
  return choicesOf((await specSchema()).$defs.Milestone);
}
