/** Sends files to annotate/cases/views/upload.py in batches. */

/** @import {Item} from "./dropped.js" */
/**
 * @typedef {"added" | "renamed" | "alias" | "present" | "skipped" | "refused"} Status
 * @typedef {{path: string, status: Status, message?: string, url?: string, frames?: number}} Outcome
 * @typedef {object} Listener
 * @property {(outcome: Outcome, item: Item) => void} outcome `item` is the ZIP, for what was in one.
 * @property {(done: number) => void} progress
 * @property {(text: string) => void} note
 */

const BATCH_FILES = 10;
const BATCH_BYTES = 24 * 2 ** 20;
/** One batch travels while the server decodes the other. */
const LANES = 2;
const INTERRUPTED =
  "The upload was interrupted. Check the connection and that you are signed in, then add the " +
  "same files again: those that arrived will be passed over.";

const isArchive = (/** @type {Item} */ item) => /\.zip$/i.test(item.path);
const bytesOf = (/** @type {Item[]} */ items) => items.reduce((n, { file }) => n + file.size, 0);

/** @param {Item[]} items */
function* batches(items) {
  /** @type {Item[]} */
  let batch = [];
  for (const item of items) {
    const full = batch.length >= BATCH_FILES || bytesOf([...batch, item]) > BATCH_BYTES;
    if (batch.length && (full || isArchive(item) || batch.some(isArchive))) {
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length) yield batch;
}

/** @param {File} file */
async function sha256(file) {
  const digest = await crypto.subtle.digest("SHA-256", await file.arrayBuffer());
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Upload {
  #total = 1;
  /** @type {Map<Item[], number>} The share of each batch that is done. */
  #shares = new Map();

  /**
   * @param {string} url
   * @param {Record<string, string>} fields The CSRF token, and any spacing or frame.
   * @param {Listener} listener
   */
  constructor(url, fields, listener) {
    this.url = url;
    this.fields = fields;
    this.listener = listener;
  }

  /**
   * Rejects, with words for the user, if the upload as a whole cannot go on.
   * @param {Item[]} items
   * @param {{resume: boolean}} options `resume` asks which files the study has before sending them.
   */
  async run(items, { resume }) {
    const [plan] = await this.#post("plan/", items);
    const wanted = items.filter((item, n) => {
      item.repeated ||= plan.repeated[n];
      const { path, file } = item;
      if (plan.skipped[n]) {
        const message = "not an image, by its name";
        this.listener.outcome({ path, status: "skipped", message }, item);
      } else if (file.size > plan.limit && !isArchive(item)) {
        const message = `the file is larger than the limit of ${plan.limit / 2 ** 20} MB`;
        this.listener.outcome({ path, status: "refused", message }, item);
      } else return true;
      return false;
    });
    if (plan.samples.length) {
      const samples = plan.samples.map((/** @type {number} */ n) => items[n]);
      const loose = wanted.filter((item) => !isArchive(item));
      const [{ note }] = await this.#post("estimate/", loose, samples);
      this.listener.note(note);
    }
    this.#total = bytesOf(wanted) || 1;
    // The lanes share the generator, and one that fails closes it for the other.
    const queue = batches(wanted);
    const lane = async () => {
      for (const batch of queue) await this.#send(batch, resume);
    };
    const lanes = await Promise.allSettled(Array.from({ length: LANES }, lane));
    for (const ended of lanes) if (ended.status === "rejected") throw ended.reason;
  }

  /**
   * @param {Item[]} batch
   * @param {boolean} resume
   */
  async #send(batch, resume) {
    const fresh = resume ? await this.#unknown(batch) : batch;
    let total = fresh.length;
    let done = 0;
    if (fresh.length) {
      await this.#post("", fresh, fresh, {
        sent: (share) => this.#advance(batch, share / 2),
        line: (line) => {
          if (line.note) this.listener.note(line.note);
          if ("total" in line) total = line.total;
          if (!line.status) return;
          this.listener.outcome(line, /** @type {Item} */ (fresh[done++] ?? fresh[0]));
          this.#advance(batch, 0.5 + done / total / 2);
        },
      });
    }
    if (done < total) throw new Error(INTERRUPTED);
    this.#advance(batch, 1);
  }

  /** @param {Item[]} batch */
  async #unknown(batch) {
    // Browsers hash only on secure pages; and a spacing is meant for known files too.
    if (!crypto.subtle || this.fields.spacing || batch.some(isArchive)) return batch;
    const hashed = batch.map(async (item) => ({ ...item, digest: await sha256(item.file) }));
    const [{ known }] = await this.#post("known/", await Promise.all(hashed));
    return batch.filter((item, n) => {
      if (known[n]) this.listener.outcome({ path: item.path, status: "present" }, item);
      return !known[n];
    });
  }

  /**
   * @param {Item[]} batch
   * @param {number} share
   */
  #advance(batch, share) {
    this.#shares.set(batch, share);
    let done = 0;
    for (const [items, part] of this.#shares) done += part * bytesOf(items);
    this.listener.progress(done / this.#total);
  }

  /**
   * The lines of JSON in the reply. Unlike fetch, XMLHttpRequest says how much has been sent.
   * @param {string} step
   * @param {(Item & {digest?: string})[]} listed
   * @param {Item[]} attached
   * @param {{sent?: (share: number) => void, line?: (line: any) => void}} on
   * @returns {Promise<any[]>}
   */
  #post(step, listed, attached = [], on = {}) {
    const body = new FormData();
    for (const [name, value] of Object.entries(this.fields)) body.set(name, value);
    const listing = listed.map(({ file, ...rest }) => ({ ...rest, size: file.size }));
    body.set("listing", new Blob([JSON.stringify(listing)]));
    for (const { file } of attached) body.append("files", file, "file");

    const request = new XMLHttpRequest();
    /** @type {any[]} */
    const lines = [];
    let consumed = 0;
    const take = (/** @type {number} */ end) => {
      if (!request.getResponseHeader("Content-Type")?.includes("json")) return;
      for (const text of request.responseText.slice(consumed, end).split("\n")) {
        if (!text) continue;
        lines.push(JSON.parse(text));
        on.line?.(lines.at(-1));
      }
      consumed = end;
    };
    return new Promise((resolve, reject) => {
      request.upload.onprogress = ({ loaded, total }) => on.sent?.(loaded / total);
      request.onprogress = () => take(request.responseText.lastIndexOf("\n") + 1);
      request.onloadend = () => {
        if (request.status) take(request.responseText.length);
        const failure = lines.find((line) => line.error)?.error;
        if (failure || !lines.length) reject(new Error(failure ?? INTERRUPTED));
        else resolve(lines);
      };
      request.open("POST", this.url + step);
      request.send(body);
    });
  }
}
