/** @import {Input, Marks} from "../viewer/types.js" */
/** @import {Measured, Opened, Protocol, Row} from "./types.js" */
import { Questions } from "../room/questions.js";
import { Failure, post } from "../room/server.js";
import { find, html } from "../viewer/dom.js";
import { MarksEditor } from "../viewer/editor.js";
import { InputList } from "../viewer/input-list.js";
import { showSchematic } from "../viewer/schematic.js";
import { latest } from "../viewer/throttle.js";
import { Viewer } from "../viewer/viewer.js";
import { acceptFilms, say } from "./stage.js";

/**
 * A film outside any study, with a protocol's marks on it and their values beside it. It fires
 * `open` for a new film, `change` when the user has changed something, and `measured` after that.
 */
export class Bench extends EventTarget {
  viewer = new Viewer(find("#film", HTMLElement));
  editor = new MarksEditor(this.viewer);
  questions = new Questions(html("div"), []);
  /** @type {Opened | undefined} */
  opened;
  /** @type {Protocol | undefined} */
  protocol;
  /** @type {Measured | undefined} Absent while the last request has failed. */
  measured;
  /** @type {() => object} What the page adds to each request. */
  settings = () => ({});

  #list = new InputList(find("#inputs", HTMLElement), this.editor);
  #values = find("#values", HTMLElement);
  #dragging = false;
  #changes = 0;
  #measure = latest(() => this.#ask());

  constructor() {
    super();
    acceptFilms((opened) => {
      this.open(opened);
      this.dispatchEvent(new Event("open"));
    });
    this.editor.addEventListener("input", () => this.refresh(true));
    this.editor.addEventListener("change", () => this.refresh());
    find("#questions", HTMLElement).addEventListener("input", () => this.refresh());
  }

  /** Show a film with nothing on it, or none. @param {Opened | undefined} opened */
  open(opened) {
    this.opened = opened;
    this.viewer.host.hidden = !opened;
    find("#invitation", HTMLElement).hidden = Boolean(opened);
    if (opened) this.viewer.show(opened.film);
    this.questions.answers = {};
    this.editor.load(this.protocol?.inputs ?? []);
    this.viewer.stage.focus({ preventScroll: true });
    this.refresh();
  }

  /**
   * Change the protocol. Marks and answers stay wherever they still fit.
   * @param {Protocol} protocol
   * @param {{tools?: Input[], marks?: Marks, suggestion?: Marks}} options `tools` are placed like
   *   the protocol's inputs, and not measured.
   */
  use(
    protocol,
    { tools = [], marks, suggestion = Object.fromEntries(this.editor.suggestion) } = {},
  ) {
    const { editor } = this;
    const inputs = [...tools, ...protocol.inputs];
    const fitting = inputs.filter((now) =>
      editor.inputs.some((old) => old.key === now.key && old.kind === now.kind),
    );
    const kept = Object.entries(editor.marks).filter(([key]) =>
      fitting.some((input) => input.key === key),
    );
    editor.load(inputs, marks ?? Object.fromEntries(kept), { suggestion });
    if (protocol !== this.protocol) {
      const [{ answers }, host] = [this.questions, find("#questions", HTMLElement)];
      host.replaceChildren();
      this.questions = Object.assign(new Questions(host, protocol.questions), { answers });
    }
    if (JSON.stringify(protocol.schematic) !== JSON.stringify(this.protocol?.schematic)) {
      const picture = html("div", { class: "bench-picture" });
      this.#list.picture.replaceChildren(...(protocol.schematic ? [picture] : []));
      if (protocol.schematic) showSchematic(picture, editor, protocol.schematic);
    }
    this.protocol = protocol;
    this.refresh();
  }

  /** All that the server needs: the `Sheet` of annotate/protocols/measuring.py. */
  get sheet() {
    const { editor } = this;
    const placed = editor.marks;
    const marks = (this.protocol?.inputs ?? [])
      .filter(({ key }) => Object.hasOwn(placed, key))
      .map(({ key }) => {
        const left = ["suggested", "accepted"].includes(editor.status(key));
        return [
          key,
          { ...placed[key], uncertainty: left ? editor.suggestion.get(key)?.uncertainty : null },
        ];
      });
    const { answers } = this.questions;
    return {
      source: this.protocol?.source,
      marks: Object.fromEntries(marks),
      answers,
      ...this.settings(),
    };
  }

  /** Measure again. */
  refresh(dragging = false) {
    this.#dragging = dragging;
    this.#values.ariaBusy = "true";
    this.dispatchEvent(new Event("change"));
    const change = ++this.#changes;
    this.#measure().then(() => {
      if (change === this.#changes) this.#values.ariaBusy = "false";
    });
  }

  async #ask() {
    const { opened, protocol } = this;
    /** @type {Measured | Failure | undefined} */
    const reply =
      opened &&
      protocol &&
      (await post(`${opened.url}values/`, { ...this.sheet, dragging: this.#dragging }));
    if (opened !== this.opened || protocol !== this.protocol) return;
    this.measured = reply instanceof Failure ? undefined : reply;
    this.editor.drawConstructions(this.measured?.constructions ?? []);
    this.editor.showDerived(this.measured?.derived ?? {});
    if (reply instanceof Failure) {
      if (reply.kind === "gone") say("This film has been deleted. Drop it here again.");
      this.#values.replaceChildren(html("p", { class: "notice error" }, reply.message));
    } else if (reply) {
      this.viewer.view.film.spacing = reply.spacing;
      this.#show(reply);
    } else {
      this.#values.replaceChildren(
        html("p", { class: "hint" }, "They appear as you place the marks."),
      );
    }
    this.dispatchEvent(new Event("measured"));
  }

  /** @param {Measured} measured */
  #show({ values, warnings, exclusions }) {
    const open = [...this.#values.querySelectorAll("details[open]")].map(({ id }) => id);
    const rows = values.map(valueRow);
    for (const row of rows) row.open = open.includes(row.id);
    const notices = [
      ...warnings.map(({ message }) => message),
      ...exclusions.map(({ label }) => `Meets an exclusion: ${label}.`),
    ].map((text) => html("p", { class: "notice warning" }, text));
    const hint = values.some(({ rates }) => rates.length)
      ? ["Click a value to see which marks move it."]
      : [];
    this.#values.replaceChildren(
      ...notices,
      ...rows,
      ...hint.map((text) => html("p", { class: "hint" }, text)),
    );
  }
}

/** @param {Row} row */
function valueRow({ key, label, text, note, flags, spread, rates }) {
  const remark = html(
    "span",
    { class: "hint" },
    [...flags, spread, note].filter(Boolean).join(" · "),
  );
  const lines = rates.map(([name, rate]) =>
    html("tr", {}, html("th", { scope: "row" }, name), html("td", { class: "number" }, rate)),
  );
  const summary = html(
    "summary",
    {},
    html("span", {}, label),
    html("strong", {}, text || "–"),
    remark,
  );
  return html(
    "details",
    { class: "value", id: `value-${key}` },
    summary,
    html("table", {}, ...lines),
  );
}
