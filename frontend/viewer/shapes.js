/** @import {Construction, Input, Mark, Point} from "./types.js" */
/** @import {View} from "./view.js" */
import { svg } from "./dom.js";

/** Symbols around (0, 0). All are open in the middle, so the bone under a point stays visible. */
export const SYMBOLS = {
  ring: "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  diamond: "m-7.5 0l7.5-7.5l7.5 7.5l-7.5 7.5z",
  square: "m-5.5-5.5h11v11h-11z",
  triangle: "m0-8l7 12h-14z",
  cross: "m-8 0h5m6 0h5m-8-8v5m0 6v5",
  saltire: "m-6-6l4 4m4 4l4 4m0-12l-4 4m-4 4l-4 4",
};

/** @type {(point: Point) => string} */
const pair = ([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`;

/** @type {(d: string, name: string) => SVGElement} A dark edge keeps it visible on white bone. */
function haloed(d, name) {
  return svg("g", { class: name }, svg("path", { d, class: "halo" }), svg("path", { d }));
}

/** @type {(points: Point[], closed: boolean, name?: string) => SVGElement} */
export function pathShape(points, closed, name = "path") {
  return haloed(`M${points.map(pair).join("L")}${closed ? "z" : ""}`, name);
}

/** @type {(centre: Point, radius: number, name?: string) => SVGElement} */
export function circleShape([x, y], r, name = "path") {
  return haloed(`M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`, name);
}

/** @type {(at: Point, symbol: keyof typeof SYMBOLS) => SVGElement} */
export function pointShape(at, symbol) {
  return haloed(`M${pair(at)}h0${SYMBOLS[symbol]}`, "point");
}

/** @type {(points: Point[], name?: string) => SVGElement} */
export function dotsShape(points, name = "dots") {
  return haloed(points.map((point) => `M${pair(point)}h0`).join(""), name);
}

/** @type {(at: Point, text: string) => SVGElement} */
export function labelShape([x, y], text) {
  return svg("text", { x: x + 12, y: y - 10 }, text);
}

/**
 * @param {View} view
 * @param {Input} input
 * @param {Mark} mark
 * @param {keyof typeof SYMBOLS} symbol
 * @returns {SVGElement[]}
 */
export function markShapes(view, { kind }, mark, symbol) {
  const points = view.allToScreen(mark.points);
  if (!points.length) return [];
  if (kind === "point") return [pointShape(points[0], symbol)];
  if (kind !== "circle") return [pathShape(points, kind === "outline")];
  return [circleShape(points[0], (mark.radius ?? 0) * view.zoom), pointShape(points[0], "cross")];
}

/** @type {(view: View, construction: Construction) => SVGElement} */
export function constructionShape(view, { kind, points, radius = 0 }) {
  const onScreen = view.allToScreen(points);
  if (kind === "point") return dotsShape(onScreen, "dots construction");
  if (kind === "circle") return circleShape(onScreen[0], radius * view.zoom, "path construction");
  return pathShape(onScreen, false, "path construction");
}
