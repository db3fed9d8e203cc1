/** @import {Tool} from "./gestures.js" */
/** @import {Box, Film, Point} from "./types.js" */
import { html, svg } from "./dom.js";
import { Gestures } from "./gestures.js";
import { Painter, tilesFor } from "./painter.js";
import { Pyramid } from "./pyramid.js";
import { scaleBar } from "./scale-bar.js";
import { Shortcuts } from "./shortcuts.js";
import { Tone } from "./tone.js";
import { toolbar } from "./toolbar.js";
import { View } from "./view.js";

/** @typedef {(view: View) => SVGElement[]} Layer Draws over the film, in screen pixels. */

const LOUPE_SIDE = 200;
const LOUPE_POWER = 4;
/** The share of the remaining zoom that each frame makes up. */
const EASING = 0.4;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** A canvas with the film on it, under an SVG with the layers. */
class Pane {
  /** @param {string} name */
  constructor(name) {
    const canvas = html("canvas");
    this.painter = new Painter(canvas);
    this.overlay = svg("svg", { "aria-hidden": true });
    this.element = html("div", { class: name }, canvas, this.overlay);
  }
}

/**
 * Shows one film at a time, with layers over it. It fires `paint` after each frame. While the
 * view is drawn at full sharpness, the stage's `data-sharp` holds the film's `tiles`.
 */
export class Viewer extends EventTarget {
  view = new View({ width: 1, height: 1 });
  /** @type {Tone | undefined} */
  tone;
  /** @type {Tool | undefined} */
  tool;
  /** @type {Set<Layer>} Call `redraw` after a change. */
  layers = new Set();
  /** @type {Point | undefined} On the screen. */
  pointer;
  /** @type {Point | undefined} The image point to magnify in place of the pointer's. */
  attention;
  /** Whether the view follows the stage's size. */
  fitted = true;
  /** Whether the main button sets window and level. */
  windowing = false;
  magnifying = false;

  #main = new Pane("viewer-stage");
  #loupe = new Pane("viewer-loupe");
  #notice = html("p", { class: "viewer-notice", role: "status" });
  /** @type {Pyramid | undefined} */
  #pyramid;
  /** @type {Pyramid | undefined} */
  #upcoming;
  /** @type {{zoom: number, anchor?: Point} | undefined} */
  #zooming;
  #frame = 0;
  #stale = false;
  #onSharp = () => {};

  /**
   * @param {HTMLElement} host The viewer fills it, so it needs a height.
   * @param {{keys?: HTMLElement, bare?: boolean}} options `keys` is where shortcuts work, the host
   *   by default. A `bare` viewer has no toolbar and no scale bar.
   */
  constructor(host, { keys = host, bare = false } = {}) {
    super();
    this.stage = this.#main.element;
    Object.assign(this.stage, { tabIndex: bare ? -1 : 0, role: "application" });
    this.stage.ariaLabel = bare ? "Example radiograph" : "Radiograph. Press ? for shortcuts.";
    this.shortcuts = new Shortcuts(keys);
    this.gestures = new Gestures(this);
    this.#loupe.element.hidden = true;
    this.stage.append(this.#loupe.element, this.#notice);
    this.host = host;
    this.bare = bare;
    host.classList.add("viewer", "viewer-part");
    host.append(this.stage);
    if (!bare) host.append(toolbar(this));
    new ResizeObserver(() => this.#resize()).observe(this.stage);
  }

  get activeTool() {
    return this.windowing || !this.#pyramid ? undefined : this.tool;
  }

  /**
   * Open a film, upright and fitted. Inversion and local contrast are the reader's taste, and stay.
   * @param {Film} film
   * @returns {Promise<void>} Settles when the film is sharp, or another has taken its place.
   */
  show(film) {
    this.gestures.cancel();
    this.#onSharp();
    this.#pyramid?.close();
    const { tiles, revision } = this.#upcoming?.film ?? {};
    const ready = tiles === film.tiles && revision === film.revision ? this.#upcoming : undefined;
    if (ready) this.#upcoming = undefined;
    this.#pyramid = ready ?? new Pyramid(film);
    this.#pyramid.onchange = () => this.repaint();
    this.tone = new Tone(film, { inverted: this.tone?.inverted, local: this.tone?.local });
    this.view = new View(film);
    this.attention = undefined;
    this.fitted = true;
    this.#zooming = undefined;
    return new Promise((resolve) => {
      this.#onSharp = resolve;
      this.#resize();
    });
  }

  /** Fetch what `show` will need for this film, so that it opens in one frame. @param {Film} film */
  preload(film) {
    if (this.#upcoming?.film.tiles === film.tiles) return;
    this.#upcoming?.close();
    this.#upcoming = new Pyramid(film);
    const view = new View(film).with({ width: this.view.width, height: this.view.height });
    view.fit();
    this.#upcoming.want(tilesFor(this.#upcoming, view));
  }

  /** @type {(change: (view: View) => void, fitted?: boolean) => void} */
  move(change, fitted = false) {
    this.#zooming = undefined;
    change(this.view);
    this.fitted = fitted;
    if (fitted) this.view.fit();
    this.repaint();
  }

  /** @type {(change: (tone: Tone) => Tone) => void} */
  retone(change) {
    this.tone &&= change(this.tone);
    this.repaint();
  }

  fit() {
    this.move(() => {}, true);
  }

  reset() {
    this.windowing = false;
    this.retone((tone) => new Tone(tone.film));
    this.move((view) => Object.assign(view, { rotation: 0, flipped: false }), true);
  }

  /** @type {(factor: number, anchor?: Point) => void} Zooms over a few frames. */
  zoomBy(factor, anchor = this.pointer) {
    this.#zooming = { zoom: (this.#zooming?.zoom ?? this.view.zoom) * factor, anchor };
    this.fitted = false;
    this.repaint();
  }

  /** @type {(box: Box, power?: number) => void} Centre a box, at up to `power` times the fit. */
  lookAt([left, top, right, bottom], power = 4) {
    this.move((view) => {
      const part = new View({ ...view.film, width: right - left, height: bottom - top });
      const { width, height, rotation } = view;
      const snug = 0.85 * part.with({ width, height, rotation }).fitZoom;
      view.zoomTo(Math.max(view.fitZoom, Math.min(snug, power * view.fitZoom)));
      view.centre = [(left + right) / 2, (top + bottom) / 2];
    });
  }

  /** @param {Point | undefined} pointer */
  pointAt(pointer) {
    this.pointer = pointer;
    this.attention = undefined;
    this.dispatchEvent(new Event("point"));
    if (this.magnifying) this.redraw();
  }

  /** After a click on one of these controls, keys still go to the film. @param {Element} controls */
  keepFocus(controls) {
    controls.addEventListener("click", (event) => {
      const byPointer = event instanceof MouseEvent && event.detail > 0;
      if (byPointer) this.stage.focus({ preventScroll: true });
    });
  }

  /** Draw the film and the layers in the next frame. */
  repaint() {
    this.#stale = true;
    this.redraw();
  }

  /** Draw the layers in the next frame. */
  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #resize() {
    const { width, height } = this.stage.getBoundingClientRect();
    if (!width || !height) return;
    this.move((view) => Object.assign(view, { width, height }), this.fitted);
    // At once: tiles are asked for a frame sooner, and a resized canvas is never seen stretched.
    cancelAnimationFrame(this.#frame);
    this.#draw();
  }

  #ease() {
    if (!this.#zooming) return;
    const { zoom, anchor } = this.#zooming;
    const remaining = zoom / this.view.zoom;
    const last = stillness.matches || Math.abs(Math.log(remaining)) < 0.01;
    const wanted = last ? zoom : this.view.zoom * remaining ** EASING;
    this.view.zoomTo(wanted, anchor);
    this.#stale = true;
    if (last || this.view.zoom !== wanted) this.#zooming = undefined;
    else this.redraw();
  }

  #draw() {
    this.#frame = 0;
    const [pyramid, { view, tone }] = [this.#pyramid, this];
    if (!pyramid || !tone) return;
    this.#ease();
    const drawn = (/** @type {View} */ on) => [...this.layers].flatMap((layer) => layer(on));
    const lens = this.#lens();
    const wanted = [view, ...(lens ? [lens] : [])].flatMap((each) => tilesFor(pyramid, each));
    const complete = pyramid.want(wanted);
    if (this.#stale) this.#main.painter.paint(pyramid, view, tone);
    this.#stale = false;
    this.#main.overlay.replaceChildren(...drawn(view), ...(this.bare ? [] : [scaleBar(view)]));

    this.#loupe.element.hidden = !lens;
    if (lens) {
      const [x, y] = view.toScreen(lens.centre);
      const inTheWay = x > view.width - LOUPE_SIDE - 60 && y < LOUPE_SIDE + 60;
      this.#loupe.element.classList.toggle("aside", inTheWay);
      this.#loupe.painter.paint(pyramid, lens, tone);
      const sight = svg("path", { class: "sight", d: "M100 70v22m0 16v22M70 100h22m16 0h22" });
      this.#loupe.overlay.replaceChildren(...drawn(lens), sight);
    }

    const notice = pyramid.failing && !complete ? "Part of the film has not loaded. Retrying…" : "";
    if (this.#notice.textContent !== notice) this.#notice.textContent = notice;
    const sharp = complete && !this.#zooming ? pyramid.film.tiles : "";
    if (this.stage.dataset.sharp !== sharp) this.stage.dataset.sharp = sharp;
    if (complete) this.#onSharp();
    this.dispatchEvent(new Event("paint"));
  }

  /** The magnifier's view, if it is to be seen. */
  #lens() {
    const centre = this.attention ?? (this.pointer && this.view.toImage(this.pointer));
    if (!this.magnifying || !centre) return undefined;
    const zoom = this.view.zoom * LOUPE_POWER;
    return this.view.with({ centre, zoom, width: LOUPE_SIDE, height: LOUPE_SIDE });
  }
}
