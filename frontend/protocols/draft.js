/** Changing a protocol file's content, which may be anything that YAML can hold. */

/** @import {Draft, Entry} from "./types.js" */

const NAMED = ["landmarks", "questions", "parameters", "constructions", "measurements"];
const FORMULAS = ["value", "derive", "expect", "when", "mirror"];
/** Words that a formula cannot use as names. */
const RESERVED = new Set(
  `and as assert async await break class continue def del elif else except finally for from global
  if import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

/** @param {unknown} value @returns {value is Entry} */
const isEntry = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(value: unknown) => string} */
export const text = (value) => (typeof value === "string" ? value : "");

/** @type {(draft: Draft, section: string) => Entry[]} */
export function entriesOf(draft, section) {
  const list = draft[section];
  return Array.isArray(list) ? list.filter(isEntry) : [];
}

/** The label, or the key spelled out as the server does. @param {Entry} entry */
export function labelOf(entry) {
  const words = text(entry.key).replaceAll("_", " ");
  return text(entry.label) || words.charAt(0).toUpperCase() + words.slice(1);
}

/** Set a field, or leave it out if it is empty. @type {(entry: Entry, name: string, value: unknown) => void} */
export function put(entry, name, value) {
  if (value === "" || (Array.isArray(value) && !value.length)) delete entry[name];
  else entry[name] = value;
}

/**
 * Give an entry a free key that resembles `words`, here and in every formula that uses it.
 * @type {(draft: Draft, entry: Entry, words: string) => void}
 */
export function rekey(draft, entry, words) {
  const all = [...NAMED, "checks", "exclusions"].flatMap((section) => entriesOf(draft, section));
  const taken = new Set(
    all.filter((other) => other !== entry).map(({ key }) => text(key).toLowerCase()),
  );
  const plain = words.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stem =
    (plain.match(/[a-z0-9]+/g) ?? [])
      .join("_")
      .slice(0, 50)
      .replace(/^(?=\d)/, "n") || "item";
  let key = stem;
  for (let number = 2; taken.has(key) || RESERVED.has(key); number++) key = `${stem}_${number}`;
  const old = text(entry.key);
  entry.key = key;
  if (!NAMED.some((section) => entriesOf(draft, section).includes(entry))) return;
  // Quoted text, functions and units are matched too, so that they are passed over.
  const tokens = /"[^"]*"|'[^']*'|\w+\s*\(|\b[\d.]+\s*(?:mm|deg)\b|\w+/g;
  for (const other of all) {
    for (const name of FORMULAS.filter((name) => typeof other[name] === "string")) {
      other[name] = text(other[name]).replace(tokens, (token) => (token === old ? key : token));
    }
  }
}
