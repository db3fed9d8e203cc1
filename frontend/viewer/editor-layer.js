/** @import {MarksEditor, Status} from "./editor.js" */
/** @import {Input} from "./types.js" */
/** @import {View} from "./view.js" */
import { svg } from "./dom.js";
import { handlesOf, isPath } from "./editor-tool.js";
import {
  circleShape,
  constructionShape,
  dotsShape,
  labelShape,
  markShapes,
  pathShape,
} from "./shapes.js";

/**
 * A status shows in the symbol as well as the colour, for readers who are colour-blind.
 * @type {Record<Status, "ring" | "diamond" | "square" | "cross" | "saltire">}
 */
export const STATUS_SYMBOLS = {
  empty: "ring",
  placed: "ring",
  corrected: "ring",
  suggested: "diamond",
  accepted: "square",
  derived: "cross",
  "not visible": "saltire",
};

/** @type {(editor: MarksEditor, key: string) => string} The classes that colour an input. */
export function statusClass(editor, key) {
  const status = editor.status(key);
  const doubtful = status === "suggested" && editor.uncertain.has(key);
  return `is-${status.replace(" ", "-")}${doubtful ? " is-uncertain" : ""}`;
}

/** @type {(editor: MarksEditor, view: View, input: Input) => SVGElement[]} */
function inputShapes(editor, view, input) {
  const { key } = input;
  const mark = editor.markOf(key);
  if (!mark?.points.length) return [];
  const { current, handle, drawing } = editor.state;
  const status = editor.status(key);
  const onScreen = view.allToScreen(mark.points);
  const open = drawing && key === current;
  const shapes = markShapes(
    view,
    open ? { ...input, kind: "line" } : input,
    mark,
    STATUS_SYMBOLS[status],
  );

  const { pointer, view: main } = editor.viewer;
  if (open && pointer && !editor.tool.stroke.length) {
    const ends = [onScreen[onScreen.length - 1], view.toScreen(main.toImage(pointer))];
    shapes.push(pathShape(ends, false, "stroke"));
  }
  if (isPath(input)) shapes.push(dotsShape(handlesOf(onScreen).map((index) => onScreen[index])));
  else if (status === "suggested" && editor.uncertain.has(key)) {
    const radius = Math.max(14, editor.uncertaintyOf(key) * view.zoom);
    shapes.push(circleShape(onScreen[0], radius, "doubt"));
  }
  const held = handle?.key === key ? onScreen[handle.index] : undefined;
  if (held) shapes.push(circleShape(held, isPath(input) ? 7 : 11, "held"));
  if (view === main && (editor.labelled || key === current)) {
    shapes.push(labelShape(onScreen[0], input.label));
  }
  const name = `mark ${statusClass(editor, key)}${key === current ? " is-current" : ""}`;
  return [svg("g", { class: name, "data-key": key }, ...shapes)];
}

/** @type {(editor: MarksEditor, view: View) => SVGElement[]} */
export function editorLayer(editor, view) {
  if (editor.concealed) return [];
  const { stroke } = editor.tool;
  return [
    ...editor.constructions.map((construction) => constructionShape(view, construction)),
    ...editor.inputs.flatMap((input) => inputShapes(editor, view, input)),
    ...(stroke.length ? [pathShape(view.allToScreen(stroke), false, "stroke")] : []),
  ];
}
