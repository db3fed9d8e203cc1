/** @import {Address, Pyramid, Tile} from "./pyramid.js" */
/** @import {Tone} from "./tone.js" */
/** @import {Box} from "./types.js" */
/** @import {View} from "./view.js" */
import { LocalContrast } from "./tone.js";

/**
 * What a mosaic was made from. `box` is in pixels of `level`.
 * @typedef {{tone: Tone, level: number, box: Box, addresses: Address[],
 *   tiles: (Tile | undefined)[]}} Mosaic
 */

/** Pixels around the view that are toned ahead, so that most frames of a pan reuse the mosaic. */
const PAN_MARGIN = 96;

/** @type {WeakMap<Tile, LocalContrast>} */
const contrasts = new WeakMap();

/** @type {(canvas: HTMLCanvasElement) => CanvasRenderingContext2D} */
function contextOf(canvas) {
  const context = canvas.getContext("2d", { alpha: false });
  if (!context) throw new Error("This browser cannot draw on a canvas.");
  return context;
}

/**
 * Draws a film on a canvas. The visible tiles are toned into one mosaic, which is then drawn
 * through the view in one call: tiles drawn one by one would show seams.
 */
export class Painter {
  #mosaic = contextOf(document.createElement("canvas"));
  #image = new ImageData(1, 1);
  /** @type {Mosaic | undefined} */
  #made;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.context = contextOf(canvas);
  }

  /**
   * Paint from the best tiles at hand.
   * @param {Pyramid} pyramid
   * @param {View} view
   * @param {Tone} tone
   */
  paint(pyramid, view, tone) {
    const { context } = this;
    const { canvas } = context;
    const [width, height] = [view.width, view.height].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    context.resetTransform();
    context.fillRect(0, 0, width, height);

    const level = levelOf(pyramid, view);
    const pitch = 2 ** level;
    const seen = inLevel(pyramid, level, view.visible, 1);
    const same = (/** @type {Mosaic} */ made) => made.tone === tone && made.level === level;
    let made = this.#made;
    if (!made || !same(made) || !holds(made.box, seen) || isOutdated(made, pyramid)) {
      // A pan goes on in the next frame; a new tone or level is as likely to be replaced in it.
      const box = made && same(made) ? inLevel(pyramid, level, view.visible, PAN_MARGIN) : seen;
      made = this.#compose(pyramid, level, box, tone);
      this.#made = made;
    }

    // A coarse level's last pixel overhangs the film, and is cut at the film's edge.
    const [left, top] = seen;
    const w = Math.min(seen[2], pyramid.film.width / pitch) - left;
    const h = Math.min(seen[3], pyramid.film.height / pitch) - top;
    const toDevice = new DOMMatrix().scale(width / view.width, height / view.height);
    context.setTransform(toDevice.multiply(view.matrix).scale(pitch));
    context.drawImage(
      this.#mosaic.canvas,
      left - made.box[0],
      top - made.box[1],
      w,
      h,
      left,
      top,
      w,
      h,
    );
  }

  /** @type {(pyramid: Pyramid, level: number, box: Box, tone: Tone) => Mosaic} */
  #compose(pyramid, level, box, tone) {
    const [width, height] = [box[2] - box[0], box[3] - box[1]];
    // Only ever grown, as clearing megabytes costs as much as filling them.
    if (this.#image.width <= width || this.#image.height <= height) {
      const grown = (/** @type {number} */ size) => Math.ceil(size / 256) * 256;
      this.#image = new ImageData(
        grown(Math.max(width + 1, this.#image.width)),
        grown(Math.max(height + 1, this.#image.height)),
      );
      Object.assign(this.#mosaic.canvas, { width: this.#image.width, height: this.#image.height });
    }
    const overview = pyramid.best(pyramid.top);
    let contrast;
    if (tone.local && overview) {
      contrast = contrasts.get(overview) ?? new LocalContrast(pyramid.film, overview);
      contrasts.set(overview, contrast);
    }
    const addresses = pyramid.covering(level, /** @type {Box} */ (box.map((n) => n * 2 ** level)));
    const tiles = addresses.map((address) => pyramid.best(address));
    const greys = new Uint32Array(this.#image.data.buffer);
    if (tiles.includes(undefined)) greys.fill(0xff000000);
    for (const [index, tile] of tiles.entries()) {
      if (tile) copyTile(this.#image, box, addresses[index], tile, tone, contrast);
    }
    // Smoothing reads one pixel beyond what is drawn, where an earlier mosaic would show.
    const stride = this.#image.width;
    for (let end = width; end < height * stride; end += stride) greys[end] = greys[end - 1];
    greys.copyWithin(height * stride, (height - 1) * stride, height * stride);
    this.#mosaic.putImageData(this.#image, 0, 0, 0, 0, width + 1, height + 1);
    return {
      tone,
      level,
      box,
      addresses: [...addresses, pyramid.top],
      tiles: [...tiles, overview],
    };
  }
}

/** @type {(outer: Box, inner: Box) => boolean} */
function holds(outer, inner) {
  return (
    outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3]
  );
}

/** @type {(made: Mosaic, pyramid: Pyramid) => boolean} Whether better tiles have come since. */
function isOutdated({ addresses, tiles }, pyramid) {
  return addresses.some((address, index) => pyramid.best(address) !== tiles[index]);
}

/** @type {(pyramid: Pyramid, level: number, box: Box, margin: number) => Box} In whole pixels. */
function inLevel(pyramid, level, box, margin) {
  const [across, down] = pyramid.size(level);
  const [left, top, right, bottom] = box.map((edge) => edge / 2 ** level);
  return [
    Math.max(0, Math.floor(left) - margin),
    Math.max(0, Math.floor(top) - margin),
    Math.min(across, Math.ceil(right) + margin),
    Math.min(down, Math.ceil(bottom) + margin),
  ];
}

/** @type {(pyramid: Pyramid, view: View) => number} */
function levelOf(pyramid, view) {
  return pyramid.levelFor(view.zoom * devicePixelRatio);
}

/** @type {(pyramid: Pyramid, view: View) => Address[]} The tiles that make a view sharp. */
export function tilesFor(pyramid, view) {
  return pyramid.covering(levelOf(pyramid, view), view.visible);
}

/**
 * Fill the part of the mosaic that belongs to `address`, enlarging `tile` if it is a coarser one.
 * @param {ImageData} image
 * @param {Box} box
 * @param {Address} address
 * @param {Tile} tile
 * @param {Tone} tone
 * @param {LocalContrast | undefined} contrast
 */
function copyTile(image, [left, top, right, bottom], [level, column, row], tile, tone, contrast) {
  const { table, film } = tone;
  const greys = new Uint32Array(image.data.buffer);
  const [x0, x1] = [Math.max(left, column * film.tile), Math.min(right, (column + 1) * film.tile)];
  const [y0, y1] = [Math.max(top, row * film.tile), Math.min(bottom, (row + 1) * film.tile)];
  const [up, pitch, count] = [tile.level - level, 2 ** level, x1 - x0];
  const scratch = new Uint16Array(count);
  for (let y = y0; y < y1; y++) {
    let values = tile.pixels;
    let from = ((y >> up) - tile.top) * tile.width - tile.left;
    if (up || contrast) {
      for (let i = 0; i < count; i++) scratch[i] = values[from + ((x0 + i) >> up)];
      contrast?.apply(scratch, x0 * pitch, y * pitch, pitch, table.length - 1);
      values = scratch;
      from = 0;
    } else {
      from += x0;
    }
    const to = (y - top) * image.width + x0 - left;
    for (let i = 0; i < count; i++) greys[to + i] = table[values[from + i]];
  }
}
