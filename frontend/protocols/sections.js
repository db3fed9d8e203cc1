/** What the editor's form shows for each list in a protocol file. */

/** @import {Controls} from "./controls.js" */
/** @import {Draft, Entry} from "./types.js" */
import { html } from "../viewer/dom.js";
import { entriesOf, put, text } from "./draft.js";
import { firstFormula, formulaOf, optionsFor, RECIPES, recognise } from "./recipes.js";

/**
 * @typedef {object} Section
 * @property {string} name
 * @property {string} title
 * @property {string} noun
 * @property {string} hint
 * @property {boolean} [usual] Whether it starts open.
 * @property {(draft: Draft) => Entry} [blank]
 * @property {(controls: Controls, context: Context) => (HTMLElement | false)[]} fields
 *
 * @typedef {object} Context
 * @property {Draft} draft
 * @property {(label: string, size?: string) => HTMLElement} naming The control for its label.
 * @property {boolean} fixed Whether a study's marks rely on it.
 */

/** @type {WeakSet<Entry>} Measurements shown as a formula although a recipe would fit. */
const byFormula = new WeakSet();

/** @type {Section["fields"]} */
function measurementFields(controls, { draft, naming }) {
  const { entry } = controls;
  const known = byFormula.has(entry) ? undefined : recognise(draft, entry);
  if (!known) byFormula.add(entry);
  /** @type {[string, string, boolean][]} */
  const kinds = RECIPES.map((recipe) => [
    recipe.name,
    recipe.name,
    !optionsFor(draft, recipe, entry).length,
  ]);
  /** @param {string} name */
  function pickRecipe(name) {
    const recipe = RECIPES.find((recipe) => recipe.name === name);
    if (!recipe) return byFormula.add(entry);
    byFormula.delete(entry);
    if (recognise(draft, entry)?.recipe === recipe) return;
    entry.value = firstFormula(draft, recipe, entry);
    for (const name of ["unit", "classes"]) delete entry[name];
  }
  const slots = known?.recipe.slots.map((label, slot, { length }) => {
    const options = optionsFor(draft, known.recipe, entry);
    /** @param {string} pick */
    const set = (pick) =>
      put(entry, "value", formulaOf(known.recipe, known.picks.with(slot, pick)));
    return controls.select(label, options, known.picks[slot], set, {
      size: length === 3 ? "third" : "half",
    });
  });
  return [
    naming("Name", "half"),
    controls.select(
      "Kind",
      [...kinds, ["", "A formula of my own"]],
      known?.recipe.name ?? "",
      pickRecipe,
      { size: "half" },
    ),
    ...(slots ?? [controls.formula("value", "Formula")]),
    Boolean(known?.recipe.hint) && html("p", { class: "hint" }, known?.recipe.hint ?? ""),
    Boolean(entry.definition) && controls.text("definition", "Definition", { long: true }),
    Boolean(entry.classes) && controls.list("classes", "Its classes, in order"),
    controls.list("tolerances", "Readers agree within", { size: "third" }),
    ...["below", "above"].map((side) => threshold(controls, side)),
  ];
}

/** @type {(controls: Controls, side: string) => HTMLElement} */
function threshold(controls, side) {
  const { entry } = controls;
  const own = entriesOf(entry, "thresholds").find((limit) => side in limit) ?? {};
  /** @param {string} value */
  function set(value) {
    own[side] = value;
    const others = entriesOf(entry, "thresholds").filter((limit) => limit !== own);
    put(entry, "thresholds", value ? [own, ...others] : others);
  }
  return controls.input(`Flag if ${side}`, text(own[side]), set, { size: "third" });
}

/** @param {Draft} draft */
const firstDistance = (draft) => firstFormula(draft, RECIPES[0], {});

/** @type {Section[]} */
export const SECTIONS = [
  {
    name: "landmarks",
    title: "Landmarks",
    noun: "landmark",
    hint: "What readers place, in this order. The more exact the definition, the better they agree.",
    usual: true,
    fields: (controls, { naming, fixed }) => [
      naming("Name", "third"),
      controls.choice(
        "kind",
        "Kind",
        { point: "Point", line: "Drawn line", outline: "Outline", circle: "Circle" },
        { size: "third", disabled: fixed },
      ),
      controls.choice("required", "Needed", { true: "Always", false: "Optional" }),
      controls.text("definition", "Definition", { long: true }),
      Boolean(controls.entry.derive) && controls.formula("derive", "Unless placed, it is"),
    ],
  },
  {
    name: "measurements",
    title: "Measurements",
    noun: "measurement",
    hint: "What is computed from the landmarks. Lengths are in millimetres and angles in degrees.",
    usual: true,
    blank: (draft) => ({ value: firstDistance(draft) }),
    fields: measurementFields,
  },
  {
    name: "questions",
    title: "Questions",
    noun: "question",
    hint: "What readers are asked about each film.",
    blank: () => ({ choices: ["Yes", "No"] }),
    fields(controls, { naming, fixed }) {
      const kind = text(controls.entry.kind) || "choice";
      if (kind !== "choice") delete controls.entry.choices;
      return [
        naming("Question"),
        controls.choice(
          "kind",
          "Answer",
          { choice: "A choice", number: "A number", text: "Text" },
          { size: "third", disabled: fixed },
        ),
        controls.choice("required", "Needed", { false: "Optional", true: "Always" }),
        kind === "number" && controls.text("unit", "Unit", { size: "third" }),
        kind === "choice" && controls.list("choices", "Choices, with commas between them"),
      ];
    },
  },
  {
    name: "exclusions",
    title: "Reasons to exclude a case",
    noun: "reason",
    hint: "Offered when cases are screened. One with a condition is also found from the marks.",
    fields: (controls, { naming }) => [
      naming("Reason"),
      controls.formula("when", "Condition, if any"),
    ],
  },
  {
    name: "checks",
    title: "Checks",
    noun: "check",
    hint: "A reader is warned when what you expect is not so, and may go on.",
    blank: (draft) => ({
      expect: `${firstDistance(draft)} < 500 mm`,
      message: "These marks are unusually far apart.",
    }),
    fields: (controls) => [
      controls.formula("expect", "Expect that"),
      controls.text("message", "Otherwise say", { long: true }),
    ],
  },
  {
    name: "parameters",
    title: "Parameters",
    noun: "parameter",
    hint: "Numbers for formulas that each study may set for itself.",
    blank: () => ({ value: "1" }),
    fields: (controls, { naming }) => [
      naming("Name", "most"),
      controls.choice("unit", "Unit", { "": "None", mm: "Millimetres", deg: "Degrees" }),
      controls.list("value", "A number, or several with commas between them", { single: true }),
    ],
  },
  {
    name: "constructions",
    title: "Constructions",
    noun: "construction",
    hint: "Named points, lines and circles for formulas to use, such as midpoint(a, b).",
    blank: (draft) => ({ value: firstDistance(draft).replace("distance", "midpoint") }),
    fields: (controls, { naming }) => [
      naming("Name", "most"),
      controls.choice("draw", "On the film", { true: "Drawn", false: "Not drawn" }),
      controls.formula("value", "Formula"),
    ],
  },
];
