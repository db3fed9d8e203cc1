/** @import {MarksEditor} from "./editor.js" */
/** @import {Input, Schematic} from "./types.js" */
import { html, svg } from "./dom.js";
import { bounds } from "./geometry.js";
import { circleShape, dotsShape, pathShape } from "./shapes.js";

/** The close-up is at least this share of the drawing's longer side. */
const CLOSE_UP = 0.28;

/**
 * Show where the editor's current input lies in a protocol's drawing: whole, and close up.
 * @param {HTMLElement} host Such as an `InputList`'s `picture`.
 * @param {MarksEditor} editor
 * @param {Schematic} schematic
 */
export function showSchematic(host, editor, { view_box: whole, paths, marks }) {
  /** @param {Input} input */
  function place({ key, kind }) {
    const { points, radius = 0 } = marks[key];
    const name = `place${key === editor.subject?.key ? " is-current" : ""}`;
    if (kind === "point") return dotsShape(points, `dots ${name}`);
    if (kind === "circle") return circleShape(points[0], radius, `path ${name}`);
    return pathShape(points, kind === "outline", `path ${name}`);
  }

  function update() {
    const drawn = editor.inputs.filter(({ key }) => Object.hasOwn(marks, key));
    const subject = drawn.find((input) => input === editor.subject);
    const boxes = [whole];
    if (subject) {
      const [left, top, right, bottom] = bounds(marks[subject.key].points);
      const least = CLOSE_UP * Math.max(whole[2], whole[3]);
      const side = Math.max(least, 1.1 * (right - left), 1.1 * (bottom - top));
      boxes.push([(left + right - side) / 2, (top + bottom - side) / 2, side, side]);
    }
    const onTop = drawn.toSorted((a, b) => Number(a === subject) - Number(b === subject));
    const panes = boxes.map((box) => {
      const bones = svg("g", { class: "bone" }, ...paths.map((d) => svg("path", { d })));
      return svg("svg", { viewBox: box.join(" ") }, bones, ...onTop.map(place));
    });
    const label = `Schematic${subject ? ` showing ${subject.label}` : ""}`;
    host.replaceChildren(
      html("div", { class: "schematic", role: "img", "aria-label": label }, ...panes),
    );
  }

  for (const event of ["change", "select"]) editor.addEventListener(event, update);
  update();
}
