/** @import {Box, Point} from "./types.js" */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(a: Point, b: Point, share: number) => Point} */
export const along = (a, b, share) => [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])];

/** @type {(points: Point[]) => Box} */
export function bounds(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** @type {(box: Box) => Point[]} */
export const corners = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @type {(path: Point[]) => number} */
const length = (path) => path.slice(1).reduce((sum, point, i) => sum + distance(path[i], point), 0);

/** @type {(point: Point, a: Point, b: Point) => number} */
function shareAlong(point, a, b) {
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  return clamp(((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy || 1), 0, 1);
}

/**
 * The place on a path nearest to a point. `at` counts edges: 2.5 is halfway from vertex 2 to 3.
 * @param {Point[]} path
 * @param {boolean} closed
 * @param {Point} point
 */
export function nearestOnPath(path, closed, point) {
  let nearest = { at: 0, distance: Infinity };
  for (let edge = 0; edge < path.length - (closed ? 0 : 1); edge++) {
    const [a, b] = [path[edge], path[(edge + 1) % path.length]];
    const share = shareAlong(point, a, b);
    const away = distance(point, along(a, b, share));
    if (away < nearest.distance) nearest = { at: edge + share, distance: away };
  }
  return nearest;
}

/**
 * A freehand stroke with as few vertices as keep it within `tolerance` (Douglas and Peucker, 1973).
 * @type {(path: Point[], tolerance: number) => Point[]}
 */
export function simplify(path, tolerance) {
  if (path.length < 3) return path;
  const [first, last] = [path[0], path[path.length - 1]];
  let [worst, error] = [0, tolerance];
  path.forEach((point, index) => {
    const away = distance(point, along(first, last, shareAlong(point, first, last)));
    if (away > error) [worst, error] = [index, away];
  });
  if (!worst) return [first, last];
  const head = simplify(path.slice(0, worst + 1), tolerance);
  return [...head, ...simplify(path.slice(worst), tolerance).slice(1)];
}

/**
 * The path with `stroke` in place of the stretch between the positions `from` and `to`, which are
 * those of `nearestOnPath`. An outline loses the shorter of its two stretches. The path keeps its
 * direction, and its first vertex unless that was in the stretch.
 * @param {Point[]} path
 * @param {boolean} closed
 * @param {Point[]} stroke
 * @param {number} from
 * @param {number} to
 * @returns {Point[]}
 */
export function replaceStretch(path, closed, stroke, from, to) {
  if (from > to) return replaceStretch(path, closed, stroke.toReversed(), to, from);
  const before = path.slice(0, Math.max(0, Math.ceil(from)));
  const between = path.slice(Math.ceil(from), Math.floor(to) + 1);
  const after = path.slice(Math.floor(to) + 1);
  const [start, end] = [stroke[0], stroke[stroke.length - 1]];
  if (closed && length([end, ...after, ...before, start]) < length([start, ...between, end])) {
    return [...between, ...stroke.toReversed()];
  }
  return [...before, ...stroke, ...after];
}
