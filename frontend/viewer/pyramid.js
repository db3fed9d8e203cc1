/** @import {Box, Film} from "./types.js" */
import { clamp } from "./geometry.js";

/**
 * @typedef {[level: number, column: number, row: number]} Address
 * @typedef {{level: number, left: number, top: number, width: number, height: number,
 *   pixels: Uint16Array}} Tile `left` and `top` are in pixels of the tile's level.
 */

/** 64 MB: more than a 4K screen shows at once. */
const MOST_TILES = 128;
/** Browsers open six connections to a host; saving must always find one free. */
const MOST_REQUESTS = 4;
const RETRY_MS = 2000;

/**
 * Undo the server's coding: byte planes of zigzagged differences from the pixel to the left.
 * @type {(bytes: Uint8Array, width: number, height: number, bits: number) => Uint16Array}
 */
function decode(bytes, width, height, bits) {
  const pixels = new Uint16Array(width * height);
  const [deep, mask] = [bits > 8, 2 ** bits - 1];
  if (bytes.length !== (pixels.length * bits) / 8) throw new Error("The reply is not a tile.");
  for (let at = 0; at < pixels.length; ) {
    for (let value = 0, end = at + width; at < end; at++) {
      const zigzag = deep ? bytes[at] | (bytes[at + pixels.length] << 8) : bytes[at];
      value = (value + ((zigzag >>> 1) ^ -(zigzag & 1))) & mask;
      pixels[at] = value;
    }
  }
  return pixels;
}

/** One film's tiles: fetched as they are wanted, and forgotten when long unseen. */
export class Pyramid {
  /** @type {Map<string, Tile>} Least recently wanted first. */
  #tiles = new Map();
  /** @type {Address[]} */
  #queue = [];
  /** @type {Set<string>} */
  #busy = new Set();
  #closing = new AbortController();
  /** Whether the latest request failed. */
  failing = false;
  /** Called when a tile has arrived or failed. */
  onchange = () => {};

  /** @param {Film} film */
  constructor(film) {
    this.film = film;
    /** @type {Address} The one tile that holds the whole film. */
    this.top = [film.levels - 1, 0, 0];
  }

  /** @type {(zoom: number) => number} The level whose pixels are nearest to the screen's. */
  levelFor(zoom) {
    return clamp(Math.round(-Math.log2(zoom)), 0, this.film.levels - 1);
  }

  /** @type {(level: number) => [number, number]} */
  size(level) {
    return [Math.ceil(this.film.width / 2 ** level), Math.ceil(this.film.height / 2 ** level)];
  }

  /** @type {(level: number, box: Box) => Address[]} The tiles under a box of image pixels. */
  covering(level, [left, top, right, bottom]) {
    const side = this.film.tile * 2 ** level;
    const [across, down] = [Math.min(right, this.film.width), Math.min(bottom, this.film.height)];
    /** @type {Address[]} */
    const addresses = [];
    for (let row = Math.floor(top / side); row * side < down; row++) {
      for (let column = Math.floor(left / side); column * side < across; column++) {
        addresses.push([level, column, row]);
      }
    }
    return addresses;
  }

  /** @type {(address: Address) => Tile | undefined} The tile, or a coarser one that covers it. */
  best([level, column, row]) {
    for (let up = 0; level + up < this.film.levels; up++) {
      const tile = this.#tiles.get([level + up, column >> up, row >> up].join("/"));
      if (tile) return tile;
    }
  }

  /**
   * Fetch these tiles in place of any that still wait their turn.
   * @param {Address[]} addresses
   * @returns {boolean} Whether they are all here.
   */
  want(addresses) {
    this.#queue = [this.top, ...addresses].filter((address) => {
      const name = address.join("/");
      const tile = this.#tiles.get(name);
      if (tile && this.#tiles.delete(name)) this.#tiles.set(name, tile);
      return !tile;
    });
    const complete = !this.#queue.length;
    this.#advance();
    return complete;
  }

  close() {
    this.onchange = () => {};
    this.#queue = [];
    this.#tiles.clear();
    this.#closing.abort();
  }

  #advance() {
    while (this.#busy.size < MOST_REQUESTS) {
      const address = this.#queue.shift();
      if (!address) return;
      const name = address.join("/");
      if (!this.#busy.has(name) && !this.#tiles.has(name)) this.#fetch(name, address);
    }
  }

  /** @type {(name: string, address: Address) => Promise<void>} */
  async #fetch(name, [level, column, row]) {
    const { tiles, tile: side, revision, bits } = this.film;
    const [left, top] = [column * side, row * side];
    const [across, down] = this.size(level);
    const [width, height] = [Math.min(side, across - left), Math.min(side, down - top)];
    this.#busy.add(name);
    try {
      const { signal } = this.#closing;
      const reply = await fetch(`${tiles}${name}?v=${revision}`, { signal, redirect: "error" });
      if (!reply.ok) throw new Error(reply.statusText);
      const pixels = decode(new Uint8Array(await reply.arrayBuffer()), width, height, bits);
      this.#tiles.set(name, { level, left, top, width, height, pixels });
      for (const oldest of [...this.#tiles.keys()].slice(0, -MOST_TILES)) {
        this.#tiles.delete(oldest);
      }
      this.failing = false;
    } catch {
      this.failing = true;
      this.onchange();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
    this.#busy.delete(name);
    this.onchange();
    this.#advance();
  }
}
