/** @import {Construction, Input, Mark, Marks, Point} from "./types.js" */
/** @import {Viewer} from "./viewer.js" */
import { editorKeys } from "./editor-keys.js";
import { editorLayer } from "./editor-layer.js";
import { EditorTool } from "./editor-tool.js";
import { bounds } from "./geometry.js";

/**
 * @typedef {"empty" | "placed" | "not visible" | "derived" | "suggested" | "accepted" |
 *   "corrected"} Status
 * @typedef {{key: string, index: number}} Handle A point, a circle's centre or one vertex.
 * @typedef {object} State All that undo brings back. It is replaced, never changed.
 * @property {Map<string, Mark>} marks
 * @property {string} [current] The input that the next click is for.
 * @property {Handle} [handle] What the arrow keys move.
 * @property {boolean} [drawing] Whether the current line or outline is still being drawn.
 */

const FEWEST_VERTICES = { point: 1, circle: 1, line: 2, outline: 3 };
const MOST_UNDO = 500;

/** A thousandth of a pixel is finer than a screen pixel at any zoom. @param {number} value */
const rounded = (value) => Math.round(value * 1000) / 1000;

/** @type {(a: Mark, b: Mark) => boolean} */
const same = (a, b) => a.radius === b.radius && String(a.points) === String(b.points);

/**
 * Places and corrects a protocol's inputs on a viewer. It fires `input` as the marks move, `change`
 * when a step is complete, `accept` when a suggestion is accepted, and `select`
 * when anything else that a list would show has changed.
 */
export class MarksEditor extends EventTarget {
  /** @type {Input[]} */
  inputs = [];
  /** @type {State} */
  state = { marks: new Map() };
  /** @type {Map<string, Mark>} */
  suggestion = new Map();
  /** @type {Map<string, Mark>} Points that follow from an outline until they are moved. */
  derived = new Map();
  /** @type {Set<string>} The suggestions that the reader has looked at and left as they are. */
  accepted = new Set();
  /** @type {Set<string>} The least certain fifth of the suggestions. */
  uncertain = new Set();
  /** @type {Construction[]} */
  constructions = [];
  labelled = false;
  concealed = false;

  /** @type {State[]} */
  #past = [];
  /** @type {State[]} */
  #future = [];
  /** The state after the last complete step: a drag that is under way has not reached it. */
  #settled = this.state;
  /** @type {string | undefined} */
  #lastStep;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    super();
    this.viewer = viewer;
    this.tool = new EditorTool(this);
    viewer.tool = this.tool;
    viewer.layers.add((view) => editorLayer(this, view));
    viewer.shortcuts.add("Marks", editorKeys(this));
    viewer.addEventListener("point", () => this.state.drawing && viewer.redraw());
  }

  /**
   * Start afresh, with nothing to undo.
   * @param {Input[]} inputs
   * @param {Marks} marks What to start from; pass the suggestion here too if it is to be shown.
   * @param {{suggestion?: Marks | null, accepted?: string[]}} options
   */
  load(inputs, marks = {}, { suggestion, accepted } = {}) {
    const known = (/** @type {Marks} */ all) =>
      new Map(Object.entries(all).filter(([key]) => inputs.some((input) => input.key === key)));
    this.viewer.gestures.cancel();
    this.inputs = inputs;
    this.suggestion = known(suggestion ?? {});
    this.derived = new Map();
    this.accepted = new Set(accepted?.filter((key) => this.suggestion.has(key)));
    this.constructions = [];
    this.concealed = false;
    const ranked = this.#leastCertainFirst();
    const doubt = (/** @type {Input} */ input) => this.uncertaintyOf(input.key);
    const fifth = ranked.slice(0, Math.ceil(ranked.length / 5));
    const surest = Math.min(...ranked.map(doubt));
    this.uncertain = new Set(fifth.filter((input) => doubt(input) > surest).map(({ key }) => key));
    this.#past = [];
    this.#future = [];
    this.#lastStep = undefined;
    this.state = { marks: known(marks) };
    this.#settle({ ...this.state, current: this.#nextEmpty() }, "select");
  }

  /** @returns {Marks} In the protocol's order, without a line or outline that has barely begun. */
  get marks() {
    const entries = this.inputs.flatMap(({ key, kind }) => {
      const mark = this.state.marks.get(key);
      const count = mark?.points.length ?? 0;
      if (!mark || (count && count < FEWEST_VERTICES[kind])) return [];
      const { points, radius } = mark;
      return [[key, radius === undefined ? { points } : { points, radius }]];
    });
    return Object.fromEntries(entries);
  }

  /** The input that the next click is for. */
  get current() {
    return this.inputs.find(({ key }) => key === this.state.current);
  }

  /** The input that keys act on: the current one, or else the one last touched. */
  get subject() {
    return this.current ?? this.inputs.find(({ key }) => key === this.state.handle?.key);
  }

  /** The required inputs that are neither marked nor said to be not visible. */
  get missing() {
    return this.inputs.filter(({ key, required }) => required && this.status(key) === "empty");
  }

  /** @type {(key: string) => Mark | undefined} */
  markOf(key) {
    return this.state.marks.get(key) ?? this.derived.get(key);
  }

  /** @type {(key: string) => number} */
  uncertaintyOf(key) {
    return this.suggestion.get(key)?.uncertainty ?? 0;
  }

  /** @type {(key: string) => Status} */
  status(key) {
    const [mark, suggested] = [this.state.marks.get(key), this.suggestion.get(key)];
    if (!mark) return this.derived.has(key) ? "derived" : "empty";
    if (!mark.points.length) return "not visible";
    if (!suggested) return "placed";
    if (!same(mark, suggested)) return "corrected";
    return this.accepted.has(key) ? "accepted" : "suggested";
  }

  /** @param {Construction[]} constructions */
  drawConstructions(constructions) {
    this.constructions = constructions;
    this.viewer.redraw();
  }

  /** Show the points that the protocol derives from the outlines. @param {Marks} marks */
  showDerived(marks) {
    if (JSON.stringify(Object.fromEntries(this.derived)) === JSON.stringify(marks)) return;
    const waited = this.current && this.status(this.current.key) === "empty";
    this.derived = new Map(Object.entries(marks));
    if (waited && this.derived.has(this.current.key) && this.state === this.#settled) {
      this.#settle({ ...this.state, current: this.#nextEmpty() }, "select");
    } else this.#announce("select");
  }

  /** @param {string | undefined} key */
  select(key, index = 0) {
    this.finish();
    const placed = key && this.markOf(key)?.points.length;
    const handle = placed ? { key, index } : undefined;
    this.#settle({ marks: this.state.marks, current: key, handle }, "select");
  }

  /**
   * Go to the next or the previous input, and zoom in on it if it is placed. Suggestions come
   * least certain first, and one that is left as it is counts as accepted.
   * @param {1 | -1} direction
   */
  step(direction) {
    const order = this.#leastCertainFirst();
    const from = this.subject;
    if (from && this.status(from.key) === "suggested") {
      this.accepted.add(from.key);
      this.dispatchEvent(new Event("accept"));
    }
    const at = from ? order.indexOf(from) + direction : direction > 0 ? 0 : order.length - 1;
    this.select(order[at]?.key);
    const mark = order[at] && this.markOf(order[at].key);
    if (!mark?.points.length) return this.viewer.fit();
    const [left, top, right, bottom] = bounds(mark.points);
    const radius = mark.radius ?? 0;
    this.viewer.lookAt([left - radius, top - radius, right + radius, bottom + radius]);
  }

  /**
   * Change one mark. The step stays open, as during a drag, until `commit` or `revert`.
   * @param {string} key
   * @param {Mark | undefined} mark
   * @param {Partial<State>} changes
   */
  put(key, mark, changes = {}) {
    const marks = new Map(this.state.marks);
    if (mark) {
      if (
        !mark.points
          .flat()
          .concat(mark.radius ?? 0)
          .every(Number.isFinite)
      )
        return;
      const before = new Set(marks.get(key)?.points);
      const tidy = (/** @type {Point} */ point) =>
        before.has(point)
          ? point
          : this.viewer.view.confine([rounded(point[0]), rounded(point[1])]);
      marks.set(key, {
        points: mark.points.map(tidy),
        radius: mark.radius && rounded(mark.radius),
      });
    } else {
      marks.delete(key);
    }
    this.concealed = false;
    this.state = { ...this.state, ...changes, marks };
    this.#announce("input");
  }

  /**
   * Close the open step.
   * @param {{advance?: boolean, merge?: string}} options `advance` goes on to the next empty input.
   *   Steps in a row with the same `merge` are undone together.
   */
  commit({ advance = false, merge } = {}) {
    if (!merge || merge !== this.#lastStep) {
      this.#past = [...this.#past.slice(-MOST_UNDO), this.#settled];
    }
    this.#lastStep = merge;
    this.#future = [];
    const onward = advance ? { current: this.#nextEmpty(), drawing: false } : {};
    this.#settle({ ...this.state, ...onward }, "change");
  }

  /** Drop the open step. */
  revert() {
    this.#settle(this.#settled, "input");
  }

  /** End the line or outline that is being drawn. @returns {boolean} Whether there was one. */
  finish() {
    const input = this.current;
    if (!input || !this.state.drawing) return false;
    const enough = Object.hasOwn(this.marks, input.key);
    if (enough)
      this.#settle({ ...this.state, current: this.#nextEmpty(), drawing: false }, "select");
    else this.clear(input.key);
    return true;
  }

  /** @param {string} key */
  clear(key) {
    this.put(key, undefined, { current: key, handle: undefined, drawing: false });
    this.commit();
  }

  /** Say that an input is not visible, or take that back. @param {string} key */
  toggleNotVisible(key) {
    if (this.status(key) === "not visible") return this.clear(key);
    this.put(key, { points: [] }, { current: key, handle: undefined });
    this.commit({ advance: true });
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /** @type {(from: State[], to: State[]) => void} */
  #travel(from, to) {
    this.viewer.gestures.cancel();
    const state = from.pop();
    if (!state) return;
    to.push(this.#settled);
    this.#lastStep = undefined;
    this.#settle(state, "input");
    this.#announce("change");
  }

  #leastCertainFirst() {
    return this.inputs.toSorted((a, b) => this.uncertaintyOf(b.key) - this.uncertaintyOf(a.key));
  }

  /**
   * The first empty input after the current one. Optional inputs are offered only straight after
   * one another: a reader who wants none of them is done when the required ones are.
   */
  #nextEmpty() {
    const at = this.inputs.findIndex(({ key }) => key === this.state.current);
    const ahead = [...this.inputs.slice(at + 1), ...this.inputs.slice(0, at + 1)];
    const empty = ahead.filter(({ key }) => this.status(key) === "empty");
    const optional = (/** @type {Input} */ input) => input.required === false;
    const offered = this.inputs.every(optional) || (at >= 0 && optional(this.inputs[at]));
    const later = (/** @type {Input} */ input) => offered && this.inputs.indexOf(input) > at;
    return empty.find((input) => !optional(input) || later(input))?.key;
  }

  /** @type {(state: State, event: string) => void} */
  #settle(state, event) {
    this.state = state;
    this.#settled = state;
    this.#announce(event);
  }

  /** @param {string} event */
  #announce(event) {
    this.viewer.redraw();
    this.dispatchEvent(new Event(event));
  }
}
