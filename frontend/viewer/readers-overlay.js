/** @import {Input, Marks} from "./types.js" */
/** @import {View} from "./view.js" */
/** @import {Viewer} from "./viewer.js" */
import { button, html, svg } from "./dom.js";
import { markShapes, pointShape, SYMBOLS } from "./shapes.js";

/** @typedef {{label: string, marks: Marks, colour?: string}} Reader */

/**
 * Okabe and Ito's palette without its black, and with its blues last, since the editor's marks are
 * blue. Seven colours and six symbols tell 42 readers apart.
 */
const COLOURS = ["#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#56b4e9", "#0072b2"];
const NAMES = /** @type {(keyof typeof SYMBOLS)[]} */ (Object.keys(SYMBOLS));

/** Several readers' marks, read-only, with a legend that hides and shows each reader. */
export class ReadersOverlay {
  /** @type {Input[]} */
  #inputs = [];
  /** @type {(Required<Reader> & {symbol: keyof typeof SYMBOLS, shown: boolean})[]} */
  #readers = [];
  #legend = html("div", { class: "viewer-legend", role: "group", "aria-label": "Readers shown" });

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    viewer.host.append(this.#legend);
    viewer.keepFocus(this.#legend);
    viewer.layers.add((view) => this.#draw(view));
  }

  /** @type {(inputs: Input[], readers: Reader[]) => void} */
  show(inputs, readers) {
    this.#inputs = inputs;
    this.#readers = readers.map((reader, index) => ({
      ...reader,
      colour: reader.colour ?? COLOURS[index % COLOURS.length],
      symbol: NAMES[index % NAMES.length],
      shown: true,
    }));
    const entries = this.#readers.map((reader) => {
      const toggle = () => {
        reader.shown = !reader.shown;
        entry.ariaPressed = String(reader.shown);
        this.viewer.redraw();
      };
      const key = svg("svg", { viewBox: "0 0 20 20", color: reader.colour, "aria-hidden": true });
      key.append(pointShape([10, 10], reader.symbol));
      const entry = button({ "aria-pressed": true }, toggle, key, reader.label);
      return entry;
    });
    this.#legend.replaceChildren(...entries);
    this.viewer.redraw();
  }

  /** @param {View} view */
  #draw(view) {
    return this.#readers
      .filter(({ shown }) => shown)
      .map(({ marks, colour, symbol }) => {
        const shapes = this.#inputs.flatMap((input) =>
          Object.hasOwn(marks, input.key) ? markShapes(view, input, marks[input.key], symbol) : [],
        );
        return svg("g", { class: "reader", color: colour }, ...shapes);
      });
  }
}
