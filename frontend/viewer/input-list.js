/** @import {MarksEditor} from "./editor.js" */
/** @import {Input} from "./types.js" */
import { button, html, svg } from "./dom.js";
import { STATUS_SYMBOLS, statusClass } from "./editor-layer.js";
import { pointShape } from "./shapes.js";

const HOW_TO_PLACE = {
  point: "Click to place it.",
  line: "Drag along it, or click its vertices and press Enter.",
  outline: "Drag around it, or click its vertices and press Enter.",
  circle: "Drag from its centre to its edge.",
};
const HOW_TO_CORRECT = {
  point: "Drag it, click its right place, or nudge it with the arrow keys.",
  line: "Drag a vertex, click to add one, or draw along a stretch to replace it.",
  outline: "Drag a vertex, click to add one, or draw along a stretch to replace it.",
  circle: "Drag its centre or its edge.",
};

/** An editor's inputs as a checklist, under the definition of the one that is being placed. */
export class InputList {
  #title = html("h2");
  #definition = html("p", { class: "input-definition" });
  #hint = html("p", { class: "input-hint" });
  #list = html("ol");
  /** @type {Input[]} */
  #listed = [];
  /** For a schematic or an example of the current input. */
  picture = html("div", { class: "input-picture" });

  /** @param {HTMLElement} host @param {MarksEditor} editor */
  constructor(host, editor) {
    this.editor = editor;
    /** @type {(label: string, title: string, act: (key: string) => void) => HTMLButtonElement} */
    const action = (label, title, act) =>
      button({ title }, () => editor.subject && act(editor.subject.key), label);
    this.notVisible = action("Not visible", "Not visible (V)", (key) =>
      editor.toggleNotVisible(key),
    );
    this.clear = action("Clear", "Remove this mark", (key) => editor.clear(key));
    this.undo = button({ title: "Undo (Ctrl+Z)" }, () => editor.undo(), "Undo");
    this.redo = button({ title: "Redo (Ctrl+Shift+Z)" }, () => editor.redo(), "Redo");
    const actions = html("div", { class: "input-actions" });
    actions.append(this.notVisible, this.clear, this.undo, this.redo);
    const words = html("div", { class: "input-words", "aria-live": "polite" });
    words.append(this.#title, this.#definition, this.#hint);
    host.classList.add("input-list", "viewer-part");
    const title = "Next landmark, zoomed in (N)";
    const next = button({ class: "input-next", title }, () => editor.step(1), "Next mark ›");
    host.append(words, next, this.picture, actions, this.#list);
    editor.viewer.keepFocus(host);
    for (const event of ["change", "select"]) editor.addEventListener(event, () => this.#update());
    this.#update();
  }

  #update() {
    const { editor } = this;
    const { inputs, current, subject } = editor;
    if (inputs !== this.#listed) {
      this.#listed = inputs;
      const choose = (/** @type {string} */ key) => () => this.#choose(key);
      this.#list.replaceChildren(
        ...inputs.map(({ key }) => html("li", {}, button({}, choose(key)))),
      );
    }
    this.#list.querySelectorAll("button").forEach((row, index) => {
      this.#fill(row, inputs[index]);
    });
    const row = this.#list.querySelector("[aria-current=true]");
    if (row instanceof HTMLElement) {
      this.#list.scrollTop = row.offsetTop - (this.#list.clientHeight - row.offsetHeight) / 2;
    }
    const [title, definition, hint] = current ? this.#describe(current) : this.#sumUp();
    this.#title.textContent = title;
    this.#definition.textContent = definition;
    this.#hint.textContent = hint;
    this.notVisible.disabled = !subject;
    this.notVisible.ariaPressed = String(
      Boolean(subject && editor.status(subject.key) === "not visible"),
    );
    this.undo.disabled = !editor.canUndo;
    this.redo.disabled = !editor.canRedo;
    this.clear.disabled = !subject || !editor.state.marks.has(subject.key);
  }

  /** Select an input, and pan to it if none of it can be seen. @param {string} key */
  #choose(key) {
    const { viewer } = this.editor;
    this.editor.select(key);
    const points = this.editor.markOf(key)?.points ?? [];
    const { width, height } = viewer.view;
    const onScreen = viewer.view.allToScreen(points);
    if (!points.length || onScreen.some(([x, y]) => x > 0 && y > 0 && x < width && y < height))
      return;
    viewer.move((view) => Object.assign(view, { centre: points[0] }));
  }

  /** @param {Input} input */
  #describe({ key, kind, label, definition = "", vertices }) {
    const placed = this.editor.markOf(key)?.points.length && !this.editor.state.drawing;
    const hint = vertices ? "Drag from one end to the other." : HOW_TO_PLACE[kind];
    return [label, definition, placed ? HOW_TO_CORRECT[kind] : hint];
  }

  #sumUp() {
    const { editor } = this;
    const unseen = editor.inputs.filter(({ key }) => editor.status(key) === "suggested").length;
    if (editor.missing.length) {
      return [`${editor.missing.length} still to place`, "", "Choose one from the list."];
    }
    if (!unseen) return ["All placed", "", "Drag a mark to correct it."];
    return [
      `${unseen} to check`,
      "",
      "Press N to step through them, least certain first. Drag any that is wrong.",
    ];
  }

  /** @type {(row: HTMLElement, input: Input) => void} */
  #fill(row, { key, label, required }) {
    const { editor } = this;
    const status = editor.status(key);
    row.className = statusClass(editor, key);
    row.ariaCurrent = String(key === editor.state.current);
    const waiting = required === false ? "optional" : "";
    const said = row.matches(".is-uncertain") ? "uncertain" : status === "empty" ? waiting : status;
    const symbol = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": true });
    symbol.append(pointShape([10, 10], STATUS_SYMBOLS[status]));
    row.replaceChildren(symbol, html("span", {}, label), html("small", {}, said));
  }
}
