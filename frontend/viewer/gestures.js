/** @import {Point} from "./types.js" */
/** @import {Viewer} from "./viewer.js" */
import { along, distance } from "./geometry.js";

/**
 * What a drag does. All its points are on the screen.
 * @typedef {object} Drag
 * @property {(at: Point) => void} move
 * @property {() => void} [end]
 * @property {() => void} [cancel]
 *
 * What the main button does on the film. A drag that the tool does not want pans.
 * @typedef {object} Tool
 * @property {(at: Point, reach: number) => void} [click] `reach` is how near counts as a hit.
 * @property {(from: Point, reach: number) => Drag | undefined} [drag]
 * @property {(at: Point) => string} [cursor]
 */

/** How far a press may wander and still be a click, and how near it must be to hit, by pointer. */
const FINE = { slop: 4, reach: 9 };
const COARSE = { slop: 9, reach: 22 };
/** After this long without a sign of the pen, a touch is a finger again. */
const PEN_AWAY_MS = 500;

/** Turns mouse, trackpad, pen and touch into the viewer's moves and its tool's clicks and drags. */
export class Gestures {
  /** @type {Map<number, Point>} */
  #down = new Map();
  /** @type {{from: Point, event: PointerEvent, drag?: Drag} | undefined} */
  #press;
  #penSeenAt = -Infinity;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    const { stage } = viewer;
    stage.addEventListener("pointerdown", (event) => this.#onDown(event));
    stage.addEventListener("pointermove", (event) => this.#onMove(event));
    stage.addEventListener("pointerup", (event) => this.#onUp(event));
    stage.addEventListener("pointercancel", (event) => {
      if (this.#down.delete(event.pointerId)) this.cancel();
    });
    stage.addEventListener("pointerleave", () => viewer.pointAt(undefined));
    stage.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** Give up the press that is under way. */
  cancel() {
    this.#press?.drag?.cancel?.();
    this.#press = undefined;
  }

  /** @type {(event: MouseEvent) => Point} */
  #locate(event) {
    const { left, top } = this.viewer.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** Whether this is a touch while a pen is on or over the screen. @param {PointerEvent} event */
  #isPalm({ pointerType, timeStamp }) {
    if (pointerType === "pen") this.#penSeenAt = timeStamp;
    const penIsNear =
      this.#press?.event.pointerType === "pen" || timeStamp - this.#penSeenAt < PEN_AWAY_MS;
    return pointerType === "touch" && penIsNear;
  }

  /** @param {PointerEvent} event */
  #onDown(event) {
    if (this.#isPalm(event)) return;
    // A hand that came down before the pen is no half of a pinch.
    if (event.pointerType === "pen") this.#down.clear();
    const from = this.#locate(event);
    this.viewer.stage.setPointerCapture(event.pointerId);
    this.viewer.stage.focus({ preventScroll: true });
    this.cancel();
    this.#down.set(event.pointerId, from);
    if (this.#down.size === 1) this.#press = { from, event };
  }

  /** @param {PointerEvent} event */
  #onMove(event) {
    if (this.#isPalm(event) && !this.#down.has(event.pointerId)) return;
    const at = this.#locate(event);
    const press = this.#press;
    if (this.#down.has(event.pointerId)) {
      const before = [...this.#down.values()];
      this.#down.set(event.pointerId, at);
      if (before.length === 2) this.#pinch(before, [...this.#down.values()]);
      else if (press && (press.drag || distance(press.from, at) > precision(event).slop)) {
        press.drag ??= this.#startDrag(press.from, press.event);
        press.drag.move(at);
      }
    } else {
      this.viewer.stage.style.cursor = this.viewer.activeTool?.cursor?.(at) ?? "";
    }
    this.viewer.pointAt(at);
  }

  /** @param {PointerEvent} event */
  #onUp(event) {
    const [press, palm] = [this.#press, this.#isPalm(event)];
    if (!this.#down.delete(event.pointerId) || !press) return;
    if (palm) return this.cancel();
    this.#press = undefined;
    if (press.drag) press.drag.end?.();
    // The place of the press, since a hand often slips as it lets go.
    else if (press.event.button === 0) {
      this.viewer.activeTool?.click?.(press.from, precision(event).reach);
    }
  }

  /** @type {(from: Point, event: PointerEvent) => Drag} */
  #startDrag(from, event) {
    const { viewer } = this;
    const main = event.button === 0 && !event.shiftKey;
    const wanted = main && viewer.activeTool?.drag?.(from, precision(event).reach);
    if (wanted) return wanted;
    const windows = event.button === 2 || (main && viewer.windowing);
    let last = from;
    return {
      move(at) {
        const [dx, dy] = [at[0] - last[0], at[1] - last[1]];
        last = at;
        if (windows) viewer.retone((tone) => tone.dragged(dx, dy));
        else viewer.move((view) => view.pan(dx, dy));
      },
    };
  }

  /** @type {(before: Point[], after: Point[]) => void} */
  #pinch([a, b], [c, d]) {
    const [from, to] = [along(a, b, 0.5), along(c, d, 0.5)];
    this.viewer.move((view) => {
      view.pan(to[0] - from[0], to[1] - from[1]);
      view.zoomTo((view.zoom * (distance(c, d) || 1)) / (distance(a, b) || 1), to);
    });
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
    // Browsers report a trackpad's pinch as a wheel with Ctrl held, in much smaller steps.
    const pinching = event.ctrlKey && Math.abs(pixels) < 50;
    this.viewer.zoomBy(Math.exp(-pixels / (pinching ? 100 : 400)), this.#locate(event));
  }
}

/** @param {PointerEvent} event */
function precision(event) {
  return event.pointerType === "touch" ? COARSE : FINE;
}
