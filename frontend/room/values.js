/** @import {Evaluation} from "./types.js" */
import { html } from "../viewer/dom.js";

/**
 * List an evaluation's values. Lengths have the source of the scale under them.
 * @param {HTMLElement} host
 * @param {Evaluation["values"]} values
 * @param {string | undefined} scaleSource
 */
export function showValues(host, values, scaleSource) {
  const rows = values.flatMap(({ label, text, note, flags }) => [
    html("dt", {}, label),
    html("dd", { title: note || undefined }, [text || "–", ...flags].join(" · ")),
  ]);
  const hasLength = values.some(({ unit, text }) => text && unit.startsWith("mm"));
  const scale = hasLength ? ` Scale: ${scaleSource}.` : "";
  const footnote = html("p", { class: "hint" }, `Unreviewed until you submit.${scale}`);
  host.replaceChildren(...(values.length ? [html("dl", {}, ...rows), footnote] : []));
}
