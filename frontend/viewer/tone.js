/** @import {Film} from "./types.js" */
/** @import {Tile} from "./pyramid.js" */
import { clamp } from "./geometry.js";

/** How stored values become greys. A tone never changes, so a painter can tell if it has used it. */
export class Tone {
  /**
   * @param {Film} film
   * @param {{window?: [number, number], inverted?: boolean, local?: boolean}} settings
   */
  constructor(film, { window = film.window, inverted = false, local = false } = {}) {
    this.film = film;
    this.window = window;
    this.inverted = inverted;
    this.local = local;
    /** An opaque RGBA pixel for every stored value. */
    this.table = new Uint32Array(2 ** film.bits);
    const [low, step] = [window[0], 255 / (window[1] - window[0] || 1)];
    for (let value = 0; value < this.table.length; value++) {
      const grey = clamp((value - low) * step + 0.5, 0, 255) | 0;
      this.table[value] = 0xff000000 | ((inverted ? 255 - grey : grey) * 0x010101);
    }
  }

  /** @type {(changes: ConstructorParameters<typeof Tone>[1]) => Tone} */
  with(changes) {
    const { window, inverted, local } = this;
    return new Tone(this.film, { window, inverted, local, ...changes });
  }

  /** @type {(dx: number, dy: number) => Tone} Rightwards widens the window; downwards darkens. */
  dragged(dx, dy) {
    const [low, high] = this.window;
    const [least, most] = this.film.range;
    const width = clamp((high - low) * Math.exp(dx / 300), 1, 4 * (most - least + 1));
    const level = clamp((low + high) / 2 + (dy * width) / 500, least, most);
    return this.with({ window: [level - width / 2, level + width / 2] });
  }
}

const CELLS = 16;
/** Every neighbourhood's SD is brought up to this share of the film's window, within MOST_GAIN. */
const TARGET_SPREAD = 0.22;
const MOST_GAIN = 3;
/** The share of a neighbourhood's own brightness that it keeps, so that bone still looks dense. */
const KEPT_BRIGHTNESS = 0.45;

/**
 * Local contrast as a smooth field of gains and offsets (Wallis's filter). It is measured once on
 * the whole film, so a bone looks the same wherever the view is, and it keeps the full bit depth.
 */
export class LocalContrast {
  /** @param {Film} film @param {Tile} overview */
  constructor(film, { level, width, height, pixels }) {
    const cell = Math.ceil(Math.max(width, height) / CELLS);
    const [low, high] = film.window;
    /** Image pixels between nodes. */
    this.step = cell * 2 ** level;
    this.columns = Math.ceil(width / cell) + 2;
    const rows = Math.ceil(height / cell) + 2;
    this.gains = new Float32Array(this.columns * rows);
    this.offsets = new Float32Array(this.columns * rows);
    for (let node = 0; node < this.gains.length; node++) {
      const cx = Math.min((node % this.columns) * cell, width);
      const cy = Math.min(Math.floor(node / this.columns) * cell, height);
      let [count, sum, squares] = [0, 0, 0];
      for (let y = Math.max(0, cy - cell); y < Math.min(height, cy + cell); y++) {
        for (let x = Math.max(0, cx - cell); x < Math.min(width, cx + cell); x++) {
          count += 1;
          sum += pixels[y * width + x];
          squares += pixels[y * width + x] ** 2;
        }
      }
      const mean = sum / count;
      const spread = Math.sqrt(Math.max(squares / count - mean ** 2, 1e-6));
      const gain = clamp((TARGET_SPREAD * (high - low)) / spread, 1, MOST_GAIN);
      const middle = (low + high) / 2;
      this.gains[node] = gain;
      this.offsets[node] = middle + KEPT_BRIGHTNESS * (mean - middle) - gain * mean;
    }
  }

  /**
   * Change a row of values in place. The first is at image pixel (x, y); the next `pitch` further.
   * @type {(values: Uint16Array, x: number, y: number, pitch: number, most: number) => void}
   */
  apply(values, x, y, pitch, most) {
    const row = Math.floor(y / this.step);
    const down = y / this.step - row;
    /** @type {(field: Float32Array, column: number) => number} */
    const at = (field, column) => {
      const node = row * this.columns + column;
      return field[node] + down * (field[node + this.columns] - field[node]);
    };
    for (let i = 0; i < values.length; ) {
      const column = Math.floor((x + i * pitch) / this.step);
      const end = Math.min(values.length, Math.ceil(((column + 1) * this.step - x) / pitch));
      const [gain, offset] = [at(this.gains, column), at(this.offsets, column)];
      const moreGain = at(this.gains, column + 1) - gain;
      const moreOffset = at(this.offsets, column + 1) - offset;
      const stride = pitch / this.step;
      for (let share = (x + i * pitch) / this.step - column; i < end; i++, share += stride) {
        const value = values[i] * (gain + share * moreGain) + offset + share * moreOffset;
        values[i] = clamp(value, 0, most);
      }
    }
  }
}
