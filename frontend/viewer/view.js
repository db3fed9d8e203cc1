/** @import {Box, Film, Point} from "./types.js" */
import { bounds, clamp, corners } from "./geometry.js";

const MOST_ZOOM = 64;

/** Where a film lies on the screen. Nothing else converts between the two frames. */
export class View {
  /** The stage's size, in screen pixels. */
  width = 1;
  height = 1;
  /** Screen pixels to one image pixel along the image's x. */
  zoom = 1;
  /** Degrees clockwise, as seen. */
  rotation = 0;
  flipped = false;

  /** @param {Pick<Film, "width" | "height" | "spacing">} film */
  constructor(film) {
    this.film = film;
    /** A pixel's height over its width: anatomy keeps its shape, and circles stay round. */
    this.aspect = film.spacing ? film.spacing.y / film.spacing.x : 1;
    /** @type {Point} The image point in the middle of the stage. */
    this.centre = [film.width / 2, film.height / 2];
  }

  /** @returns {[number, number, number, number]} The linear part, in the order that canvas takes. */
  #linear(zoom = this.zoom) {
    const turn = (this.rotation * Math.PI) / 180;
    const [x, y] = [this.flipped ? -zoom : zoom, zoom * this.aspect];
    return [x * Math.cos(turn), x * Math.sin(turn), -y * Math.sin(turn), y * Math.cos(turn)];
  }

  /** Image to screen. */
  get matrix() {
    return new DOMMatrix([...this.#linear(), ...this.toScreen([0, 0])]);
  }

  /** @type {(points: Point[]) => Point[]} */
  allToScreen(points) {
    const [a, b, c, d] = this.#linear();
    return points.map((point) => {
      const [x, y] = [point[0] - this.centre[0], point[1] - this.centre[1]];
      return [a * x + c * y + this.width / 2, b * x + d * y + this.height / 2];
    });
  }

  /** @type {(point: Point) => Point} */
  toScreen(point) {
    return this.allToScreen([point])[0];
  }

  /** @type {(point: Point) => Point} */
  toImage(point) {
    const [a, b, c, d] = this.#linear();
    const [x, y] = [point[0] - this.width / 2, point[1] - this.height / 2];
    const area = a * d - b * c;
    return [this.centre[0] + (d * x - c * y) / area, this.centre[1] + (a * y - b * x) / area];
  }

  /** @type {(point: Point) => boolean} Whether an image point is on the film. */
  contains([x, y]) {
    return x >= 0 && y >= 0 && x <= this.film.width && y <= this.film.height;
  }

  /** @type {(point: Point) => Point} The nearest image point that is on the film. */
  confine([x, y]) {
    return [clamp(x, 0, this.film.width), clamp(y, 0, this.film.height)];
  }

  /** @returns {Box} The part of the film that is on the stage, or a little more if it is turned. */
  get visible() {
    const stage = corners([0, 0, this.width, this.height]);
    return bounds(stage.map((corner) => this.confine(this.toImage(corner))));
  }

  /** The zoom at which the whole film just shows. */
  get fitZoom() {
    const [a, b, c, d] = this.#linear(1).map(Math.abs);
    const { width, height } = this.film;
    return Math.min(this.width / (a * width + c * height), this.height / (b * width + d * height));
  }

  fit() {
    this.zoom = this.fitZoom;
    this.centre = [this.film.width / 2, this.film.height / 2];
  }

  /** @type {(dx: number, dy: number) => void} Some of the film always stays on the stage. */
  pan(dx, dy) {
    const wanted = this.toImage([this.width / 2 - dx, this.height / 2 - dy]);
    const slack = Math.min(this.width, this.height) / 2 / this.zoom;
    const { width, height } = this.film;
    const limit = (/** @type {0 | 1} */ axis, /** @type {number} */ size) => {
      const now = this.centre[axis];
      return clamp(wanted[axis], Math.min(now, -slack), Math.max(now, size + slack));
    };
    this.centre = [limit(0, width), limit(1, height)];
  }

  /**
   * @param {number} zoom
   * @param {Point} anchor What is under this point of the screen stays under it.
   */
  zoomTo(zoom, anchor = [this.width / 2, this.height / 2]) {
    const held = this.toImage(anchor);
    this.zoom = clamp(zoom, Math.min(this.fitZoom / 2, 0.25), MOST_ZOOM);
    const drifted = this.toImage(anchor);
    this.centre = [this.centre[0] + held[0] - drifted[0], this.centre[1] + held[1] - drifted[1]];
  }

  /** Mirror what is seen from left to right, however it is turned. */
  flip() {
    this.flipped = !this.flipped;
    this.rotation = -this.rotation;
  }

  /** @type {(changes: Partial<View>) => View} */
  with(changes) {
    return Object.assign(new View(this.film), this, changes);
  }
}
