/** @import {Address, Pyramid, Tile} from "./pyramid.js" */
/** @import {Tone} from "./tone.js" */
/** @import {Box} from "./types.js" */
/** @import {View} from "./view.js" */
import { LocalContrast } from "./tone.js";

/** The mosaic grows and moves in steps of this many pixels, so most frames of a pan reuse it. */
const MOSAIC_STEP = 64;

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
  /** @type {unknown[]} What the mosaic was made from. */
  #sources = [];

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
    const [across, down] = pyramid.size(level);
    const [left, top, right, bottom] = view.visible.map((edge) => edge / pitch / MOSAIC_STEP);
    /** @type {Box} */
    const box = [
      Math.floor(left) * MOSAIC_STEP,
      Math.floor(top) * MOSAIC_STEP,
      Math.min(across, Math.ceil(right) * MOSAIC_STEP),
      Math.min(down, Math.ceil(bottom) * MOSAIC_STEP),
    ];
    if (box[2] <= box[0] || box[3] <= box[1]) return;
    this.#compose(pyramid, level, box, tone);

    // A coarse level's last pixel overhangs the film, and is cut at the film's edge.
    const w = Math.min(box[2], pyramid.film.width / pitch) - box[0];
    const h = Math.min(box[3], pyramid.film.height / pitch) - box[1];
    const toDevice = new DOMMatrix().scale(width / view.width, height / view.height);
    context.setTransform(toDevice.multiply(view.matrix).scale(pitch));
    context.drawImage(this.#mosaic.canvas, 0, 0, w, h, box[0], box[1], w, h);
  }

  /** @type {(pyramid: Pyramid, level: number, box: Box, tone: Tone) => void} */
  #compose(pyramid, level, box, tone) {
    const [left, top, right, bottom] = box;
    const pitch = 2 ** level;
    const addresses = pyramid.covering(level, [
      left * pitch,
      top * pitch,
      right * pitch,
      bottom * pitch,
    ]);
    const tiles = addresses.map((address) => pyramid.best(address));
    const overview = pyramid.best(pyramid.top);
    const sources = [tone, overview, level, ...box, ...tiles];
    if (sources.every((source, index) => source === this.#sources[index])) return;
    this.#sources = sources;

    const [width, height] = [right - left, bottom - top];
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.#mosaic.canvas, { width, height });
    }
    let contrast;
    if (tone.local && overview) {
      contrast = contrasts.get(overview) ?? new LocalContrast(pyramid.film, overview);
      contrasts.set(overview, contrast);
    }
    const greys = new Uint32Array(this.#image.data.buffer);
    if (tiles.includes(undefined)) greys.fill(0xff000000);
    for (const [index, tile] of tiles.entries()) {
      if (tile) copyTile(greys, box, addresses[index], tile, tone, contrast);
    }
    this.#mosaic.putImageData(this.#image, 0, 0);
  }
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
 * @param {Uint32Array} greys
 * @param {Box} box
 * @param {Address} address
 * @param {Tile} tile
 * @param {Tone} tone
 * @param {LocalContrast | undefined} contrast
 */
function copyTile(greys, [left, top, right, bottom], [level, column, row], tile, tone, contrast) {
  const { table, film } = tone;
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
    const to = (y - top) * (right - left) + x0 - left;
    for (let i = 0; i < count; i++) greys[to + i] = table[values[from + i]];
  }
}
