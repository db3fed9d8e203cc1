import { find } from "../viewer/dom.js";

/** @type {Record<string, string[]>} */
const needs = JSON.parse(find("#inputs-by-measurement", HTMLScriptElement).text);
const choice = find("#needed-for", HTMLSelectElement);

choice.append(...Object.keys(needs).map((label) => new Option(label)));
choice.addEventListener("change", () => {
  if (!choice.value) return;
  for (const box of find("#id_inputs", HTMLDivElement).querySelectorAll("input")) {
    box.checked = needs[choice.value].includes(box.value);
  }
});
