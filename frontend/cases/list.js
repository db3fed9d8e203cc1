/** The cases page: the drop zone and its report. */

/** @import {Item} from "./dropped.js" */
/** @import {Outcome, Status} from "./uploader.js" */
import { button, find, html } from "../viewer/dom.js";
import { chosen, dropped, pasted } from "./dropped.js";
import { Upload } from "./uploader.js";

/** @type {Record<Status, [words: string, badge: string]>} */
const STATUSES = {
  added: ["added", "success"],
  renamed: ["added under a longer name", "success"],
  alias: ["duplicated", "warning"],
  present: ["already here", ""],
  skipped: ["passed over", ""],
  refused: ["refused", "error"],
};

class DropZone {
  /** @type {Map<Status, number>} */
  #counts = new Map();
  #running = 0;
  #queue = Promise.resolve();
  #report = find("#upload-report", HTMLElement);
  #bar = find("#upload-report progress", HTMLProgressElement);
  #status = find("#upload-report [role=status]", HTMLElement);
  #note = find("#upload-report [data-note]", HTMLElement);
  #alert = find("#upload-report [role=alert]", HTMLElement);
  #outcomes = find("#upload-report ul", HTMLElement);

  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    form.addEventListener("submit", (event) => event.preventDefault());
    for (const name of ["files", "folder"]) {
      const input = find(`#${name}`, HTMLInputElement);
      find(`[data-picks=${name}]`, HTMLElement).addEventListener("click", () => input.click());
      input.addEventListener("change", () => {
        this.add(chosen(input.files ?? []));
        input.value = "";
      });
    }
    addEventListener("dragover", (event) => {
      if (!this.#brings(event)) return;
      event.preventDefault();
      form.classList.add("ready");
    });
    addEventListener("dragleave", () => form.classList.remove("ready"));
    addEventListener("drop", async (event) => {
      if (!event.dataTransfer || !this.#brings(event)) return;
      event.preventDefault();
      form.classList.remove("ready");
      this.add(await dropped(event.dataTransfer));
    });
    addEventListener(
      "paste",
      ({ clipboardData }) => clipboardData && this.add(pasted(clipboardData)),
    );
    addEventListener("beforeunload", (event) => this.#running && event.preventDefault());
  }

  /** Whether files are being dragged to anywhere but the case table's field. @param {DragEvent} event */
  #brings({ dataTransfer, target }) {
    const onField = target instanceof HTMLInputElement && target.type === "file";
    return !onField && dataTransfer?.types.includes("Files");
  }

  /**
   * @param {Item[]} items
   * @param {string} frame
   */
  add(items, frame = "") {
    if (!items.length) return;
    const fields = /** @type {Record<string, string>} */ (
      Object.fromEntries(new FormData(this.form))
    );
    const upload = new Upload(
      this.form.action,
      { ...fields, frame },
      {
        outcome: (outcome, item) => this.#list(outcome, item),
        progress: (done) => {
          this.#bar.value = done;
        },
        note: (text) => Object.assign(this.#note, { textContent: text, hidden: false }),
      },
    );
    this.#running += 1;
    this.#report.hidden = this.#bar.hidden = false;
    this.#alert.hidden = true;
    this.#summarise();
    this.#queue = this.#queue
      .then(() => upload.run(items, { resume: !frame && !this.form.matches(".first") }))
      .catch((error) => Object.assign(this.#alert, { textContent: error.message, hidden: false }))
      .then(() => this.#finish());
  }

  /**
   * @param {Outcome} outcome
   * @param {Item} item
   */
  #list({ path, status, message = "", url, frames = 1 }, item) {
    this.#count(status, 1);
    if (!message) return;
    const [words, kind] = STATUSES[status];
    const name = url ? html("a", { href: url }, path) : html("strong", {}, path);
    const row = html("li", {}, html("span", { class: `badge ${kind}` }, words), name, message);
    if (frames > 1) {
      const frame = html("input", { type: "number", min: 1, max: frames, value: 1 });
      const retry = () => {
        if (!frame.reportValidity()) return;
        row.remove();
        this.#count(status, -1);
        this.add([item], frame.value);
      };
      row.append(html("label", {}, "Frame ", frame), button({ class: "small" }, retry, "Add it"));
    }
    this.#outcomes.tabIndex = 0;
    if (status === "refused") this.#outcomes.prepend(row);
    else this.#outcomes.append(row);
  }

  /**
   * @param {Status} status
   * @param {number} change
   */
  #count(status, change) {
    this.#counts.set(status, (this.#counts.get(status) ?? 0) + change);
    this.#summarise();
  }

  #summarise() {
    const parts = Object.entries(STATUSES).flatMap(([status, [words]]) => {
      const count = this.#counts.get(/** @type {Status} */ (status));
      return count ? `${count.toLocaleString("en")} ${words}` : [];
    });
    const stage = this.#running ? "Uploading" : this.#alert.hidden ? "Done" : "Stopped";
    this.#status.textContent = parts.length ? `${stage}: ${parts.join(", ")}.` : `${stage}.`;
  }

  /** Show the new cases without a reload, which would lose the report. */
  async #finish() {
    const text = await fetch(location.href)
      .then((reply) => reply.text())
      .catch(() => "");
    const cases = new DOMParser().parseFromString(text, "text/html").querySelector("#cases");
    if (cases) find("#cases", HTMLElement).replaceWith(cases);
    if (cases?.childElementCount) this.form.classList.remove("first");
    this.#running -= 1;
    this.#bar.value = 0;
    this.#bar.hidden = !this.#running;
    this.#summarise();
  }
}

const form = document.querySelector("#upload");
if (form instanceof HTMLFormElement) new DropZone(form);

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
