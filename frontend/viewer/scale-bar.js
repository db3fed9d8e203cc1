/** @import {View} from "./view.js" */
import { svg } from "./dom.js";

const LONGEST = 160;

/**
 * A bar of a round length in the stage's corner, with the source of the scale beside it.
 * @param {View} view
 */
export function scaleBar(view) {
  const { spacing } = view.film;
  const perPixel = (spacing?.x ?? 1) / view.zoom;
  const decade = 10 ** Math.floor(Math.log10(LONGEST * perPixel));
  const step = [5, 2, 1].find((n) => n * decade <= LONGEST * perPixel) ?? 1;
  const length = Number((step * decade).toPrecision(1));
  const source = spacing ? spacing.source : "no scale";
  const label = `${length} ${spacing ? "mm" : "px"}${source ? ` · ${source}` : ""}`;
  const d = `M16 ${view.height - 20}v5h${length / perPixel}v-5`;
  return svg(
    "g",
    { class: "scale-bar" },
    svg("path", { d, class: "halo" }),
    svg("path", { d }),
    svg("text", { x: 16, y: view.height - 26 }, label),
  );
}
