/** @import {MarksEditor} from "../viewer/editor.js" */
/** @import {Film, Marks} from "../viewer/types.js" */
import { html, svg } from "../viewer/dom.js";
import { bounds } from "../viewer/geometry.js";
import { markShapes } from "../viewer/shapes.js";
import { Viewer } from "../viewer/viewer.js";

/**
 * Show where the manager put the editor's current input on the study's example film.
 * @param {HTMLElement} host
 * @param {MarksEditor} editor
 * @param {{film: Film, marks: Marks}} example
 */
export function showExample(host, editor, { film, marks }) {
  const viewer = new Viewer(host.appendChild(html("div")), { bare: true });
  const placed = () => editor.inputs.filter(({ key }) => marks[key]?.points?.length);
  viewer.layers.add((view) =>
    placed()
      .filter((input) => !editor.subject || input === editor.subject)
      .map((input) =>
        svg(
          "g",
          { class: "mark is-example" },
          ...markShapes(view, input, marks[input.key], "ring"),
        ),
      ),
  );
  /** @type {unknown} */
  let followed;
  function follow() {
    const input = placed().find((each) => each === editor.subject);
    if (input === followed) return;
    followed = input;
    if (input) viewer.lookAt(bounds(marks[input.key].points), 5);
    else viewer.fit();
  }
  for (const event of ["change", "select"]) editor.addEventListener(event, follow);
  viewer.show(film);
  follow();
}
