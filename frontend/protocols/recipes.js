/** The measurements that can be picked from a list, and the formula that each stands for. */

/** @import {Draft, Entry} from "./types.js" */
import { entriesOf, labelOf, text } from "./draft.js";

/**
 * @typedef {object} Recipe
 * @property {string} name
 * @property {string} formula With `$` for each slot.
 * @property {string[]} slots What to call them.
 * @property {"line" | "outline" | "circle" | "measurement"} [of] What they take, if not points.
 * @property {string} [hint]
 */

const TWO_LINES = ["First line from", "to", "Second line from", "to"];

/** @type {Recipe[]} */
export const RECIPES = [
  { name: "Distance", formula: "distance($, $)", slots: ["From", "To"] },
  { name: "Angle", formula: "angle($, $, $)", slots: ["From", "Corner at", "To"] },
  {
    name: "Angle between lines",
    formula: "angle(line($, $), line($, $))",
    slots: TWO_LINES,
    hint: "The smaller of the two angles, from 0° to 90°.",
  },
  {
    name: "Angle between directions",
    formula: "directed_angle(line($, $), line($, $))",
    slots: TWO_LINES,
    hint: "From 0°, when both run the same way, to 180°.",
  },
  {
    name: "Slope",
    formula: "slope(line($, $), line($, $))",
    slots: ["Surface from", "to", "Axis from", "to"],
    hint: "Against the perpendicular to the axis; positive when the surface's second point lies farther along the axis.",
  },
  {
    name: "Ratio",
    formula: "distance($, $) / distance($, $)",
    slots: ["The distance from", "to", "Over the distance from", "to"],
  },
  {
    name: "Offset from a line",
    formula: "distance($, line($, $))",
    slots: ["Point", "Line from", "to"],
  },
  {
    name: "Offset from a line, with a sign",
    formula: "offset($, line($, $), $)",
    slots: ["Point", "Line from", "to", "Positive on the side of"],
  },
  {
    name: "Angle between drawn lines",
    formula: "angle(line($), line($))",
    slots: ["First line", "Second line"],
    of: "line",
  },
  { name: "Length of a drawn line", formula: "length($)", slots: ["Line"], of: "line" },
  { name: "Area of an outline", formula: "area($)", slots: ["Outline"], of: "outline" },
  { name: "Diameter of a circle", formula: "2 * radius($)", slots: ["Circle"], of: "circle" },
  {
    name: "Difference of measurements",
    formula: "$ - $",
    slots: ["This", "Minus this"],
    of: "measurement",
  },
];

/**
 * What a recipe's slots can hold: a piece of formula, and its name.
 * @type {(draft: Draft, recipe: Recipe, measurement: Entry) => [string, string][]}
 */
export function optionsFor(draft, { of }, measurement) {
  /** @type {(entry: Entry) => [string, string]} */
  const itself = (entry) => [text(entry.key), labelOf(entry)];
  if (of === "measurement") {
    return entriesOf(draft, "measurements")
      .filter((other) => other !== measurement)
      .map(itself);
  }
  return entriesOf(draft, "landmarks").flatMap((entry) => {
    const kind = entry.kind ?? "point";
    if (kind === (of ?? "point")) return [itself(entry)];
    return !of && kind === "circle"
      ? [[`centre(${entry.key})`, `Centre of ${labelOf(entry)}`]]
      : [];
  });
}

/** @type {(recipe: Recipe, picks: string[]) => string} */
export function formulaOf({ formula }, picks) {
  const remaining = [...picks];
  return formula.replaceAll("$", () => remaining.shift() ?? "");
}

/** A recipe filled with the first things that fit. @type {(draft: Draft, recipe: Recipe, measurement: Entry) => string} */
export function firstFormula(draft, recipe, measurement) {
  const options = optionsFor(draft, recipe, measurement);
  return formulaOf(
    recipe,
    recipe.slots.map((_, slot) => options[slot % options.length]?.[0]),
  );
}

/**
 * The recipe that a measurement's formula was made from, if there is one.
 * @type {(draft: Draft, measurement: Entry) => {recipe: Recipe, picks: string[]} | undefined}
 */
export function recognise(draft, measurement) {
  const squeezed = text(measurement.value).replace(/\s/g, "");
  for (const recipe of RECIPES) {
    const escaped = recipe.formula.replace(/\s/g, "").replace(/[()*]/g, "\\$&");
    const picks = squeezed
      .match(`^${escaped.replaceAll("$", "(centre\\(\\w+\\)|\\w+)")}$`)
      ?.slice(1);
    const offered = optionsFor(draft, recipe, measurement).map(([piece]) => piece);
    if (picks?.every((pick) => offered.includes(pick))) return { recipe, picks };
  }
}
