/** @import {Box, Point} from "./types.js" */
/** @import {Layer, Viewer} from "./viewer.js" */
import { bounds, corners } from "./geometry.js";
import { pathShape } from "./shapes.js";

/**
 * Let the user drag out one rectangle, in image pixels. Escape gives null.
 * @param {Viewer} viewer
 * @returns {Promise<Box | null>}
 */
export function pickRectangle(viewer) {
  const { tool } = viewer;
  const listening = new AbortController();
  /** @type {Box | null} */
  let box = null;
  /** @type {Layer} */
  const layer = (view) => (box ? [pathShape(view.allToScreen(corners(box)), true, "stroke")] : []);
  const onFilm = (/** @type {Point} */ at) => viewer.view.confine(viewer.view.toImage(at));

  return new Promise((resolve) => {
    const finish = (/** @type {Box | null} */ result) => {
      listening.abort();
      viewer.gestures.cancel();
      viewer.tool = tool;
      viewer.layers.delete(layer);
      viewer.redraw();
      resolve(result);
    };
    addEventListener("keydown", ({ key }) => key === "Escape" && finish(null), {
      signal: listening.signal,
    });
    viewer.layers.add(layer);
    viewer.tool = {
      cursor: () => "crosshair",
      drag(from) {
        const start = onFilm(from);
        return {
          move(at) {
            box = bounds([start, onFilm(at)]);
            viewer.redraw();
          },
          end: () => finish(box),
        };
      },
    };
  });
}
