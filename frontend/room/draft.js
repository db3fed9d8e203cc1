/** @import {Fields, Turn, Work} from "./types.js" */
import { latest } from "../viewer/throttle.js";
import { Failure, post } from "./server.js";

const SAVE_AFTER_MS = 300;
const RETRY_MS = 3000;

/** @type {(a: unknown, b: unknown) => boolean} */
const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/** @type {(work: Work) => Fields} */
function flatten({ marks, answers, ...rest }) {
  const named = Object.entries({ marks, answers }).flatMap(([group, entries]) =>
    Object.entries(entries).map(([key, value]) => [`${group}.${key}`, value]),
  );
  return { ...Object.fromEntries(named), ...rest };
}

/** @type {(fields: Fields) => Work} */
function nest(fields) {
  const entries = Object.entries(fields).filter(([, value]) => value !== null);
  const group = (/** @type {string} */ prefix) =>
    entries.flatMap(([name, value]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
    );
  const rest = entries.filter(([name]) => !name.includes("."));
  const [marks, answers] = [group("marks."), group("answers.")].map(Object.fromEntries);
  return /** @type {Work} */ ({ ...Object.fromEntries(rest), marks, answers });
}

/**
 * The unsubmitted work on one case. Each change goes first to this browser's storage, and stays
 * there until the server has it. Only the fields that changed are sent, so two tabs add to each
 * other's work, and neither overwrites the other's.
 */
export class Draft {
  /** @type {Failure | undefined} Why the last attempt to save failed. */
  failure;
  #timer = 0;
  #closed = false;
  #discarded = false;

  /**
   * @param {Turn} turn
   * @param {{onStatus: () => void, onElsewhere: (work: Work) => void}} listeners
   */
  constructor(turn, listeners) {
    this.turn = turn;
    this.listeners = listeners;
    this.key = `draft:${turn.token}:${turn.revision}`;
    /** What the page shows. */
    this.fields = { ...flatten(turn.start), ...turn.draft, ...this.#unsent };
    if (!this.saved) this.#saveIn(0);
  }

  get work() {
    return nest(this.fields);
  }

  get saved() {
    return localStorage.getItem(this.key) === null;
  }

  /** @returns {Fields} */
  get #unsent() {
    return JSON.parse(localStorage.getItem(this.key) ?? "{}");
  }

  set #unsent(fields) {
    if (Object.keys(fields).length) localStorage.setItem(this.key, JSON.stringify(fields));
    else localStorage.removeItem(this.key);
  }

  /** @param {Work} work */
  record(work) {
    if (this.#discarded) return;
    const fields = flatten(work);
    const changed = Object.keys({ ...this.fields, ...fields })
      .filter((name) => !same(this.fields[name], fields[name]))
      .map((name) => [name, fields[name] ?? null]);
    if (!changed.length) return;
    this.fields = { ...this.fields, ...Object.fromEntries(changed) };
    this.#unsent = { ...this.#unsent, ...Object.fromEntries(changed) };
    this.#saveIn(SAVE_AFTER_MS);
    this.listeners.onStatus();
  }

  /** Send what is unsent, and take up what another tab has saved. */
  save = latest(async () => {
    clearTimeout(this.#timer);
    if (this.#closed) return;
    const changes = this.#unsent;
    /** @type {{draft: Fields} | Failure} */
    const reply = await post(`${this.turn.url}draft`, { revision: this.turn.revision, changes });
    if (this.#closed) return;
    if (reply instanceof Failure) {
      this.failure = reply;
      if (reply.kind === "offline") this.#saveIn(RETRY_MS);
    } else {
      this.failure = undefined;
      const since = Object.entries(this.#unsent).filter(([name, now]) => {
        return !Object.hasOwn(changes, name) || !same(changes[name], now);
      });
      this.#unsent = Object.fromEntries(since);
      this.#takeUp({ ...reply.draft, ...this.#unsent });
    }
    this.listeners.onStatus();
  });

  /** Stop sending. What is unsent stays in this browser for the next time that the case opens. */
  close() {
    clearTimeout(this.#timer);
    this.#closed = true;
  }

  /** The work is in a reading, or no longer wanted. */
  discard() {
    this.close();
    this.#discarded = true;
    this.#unsent = {};
  }

  /** @param {Fields} stored */
  #takeUp(stored) {
    const differs = (/** @type {string} */ name) =>
      name !== "seconds" && !same(stored[name], this.fields[name]);
    if (!Object.keys(stored).some(differs)) return;
    this.fields = { ...this.fields, ...stored };
    this.listeners.onElsewhere(this.work);
  }

  /** @param {number} ms */
  #saveIn(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.save, ms);
  }
}
