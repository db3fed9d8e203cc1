/** @import {Section} from "./sections.js" */
/** @import {Draft, Entry, Fault} from "./types.js" */
import { button, html } from "../viewer/dom.js";
import { Controls } from "./controls.js";
import { entriesOf, labelOf, put, rekey, text } from "./draft.js";
import { SECTIONS } from "./sections.js";

/** A protocol as a form. It changes `draft` in place, and calls `changed` each time. */
export class ProtocolForm {
  /** @type {Draft} */
  draft = {};
  /** @type {WeakSet<Entry>} New entries, whose key follows their name. Others keep theirs, as tables and stored marks use it. */
  fresh = new WeakSet();
  /** @type {Set<string>} The keys that a study's marks and answers rely on. */
  fixed = new Set();
  /** @type {Map<Entry, HTMLElement>} */
  #rows = new Map();
  #open = new Set(SECTIONS.filter(({ usual }) => usual).map(({ name }) => name));

  /** @param {HTMLElement} host @param {() => void} changed */
  constructor(host, changed) {
    this.host = host;
    this.changed = changed;
  }

  draw() {
    const controls = new Controls(this.draft, this.changed);
    const about = [
      controls.text("name", "Name of the protocol"),
      controls.text("description", "What it is for", { long: true }),
    ];
    this.#rows.clear();
    this.host.replaceChildren(
      html("div", { class: "card entry" }, ...about),
      ...SECTIONS.map((section) => this.#section(section)),
    );
  }

  /**
   * Show a fault under the entry that it is about.
   * @param {Fault | undefined} fault
   * @returns {string} That entry's name.
   */
  pointOut(fault) {
    this.host.querySelector(".errorlist")?.remove();
    const [section, index] = fault?.location ?? [];
    const entry = entriesOf(this.draft, String(section))[Number(index)];
    this.#rows.get(entry)?.append(html("p", { class: "errorlist" }, fault?.cause ?? ""));
    return entry ? labelOf(entry) : "";
  }

  /** @param {Section} section */
  #section(section) {
    const { name, title, noun, hint } = section;
    const entries = entriesOf(this.draft, name);
    const add = () => {
      const label = `${noun[0].toUpperCase()}${noun.slice(1)} ${entries.length + 1}`;
      const entry = {
        key: "",
        ...(name === "checks" ? {} : { label }),
        ...section.blank?.(this.draft),
      };
      rekey(this.draft, entry, label);
      this.fresh.add(entry);
      this.#rearrange(name, [...entries, entry]);
      const first = this.#rows.get(entry)?.querySelector("input, textarea");
      if (first instanceof HTMLElement) first.focus();
      if (first instanceof HTMLInputElement) first.select();
    };
    const details = html(
      "details",
      { class: "card part", id: name },
      html("summary", {}, `${title} (${entries.length})`),
      html("p", { class: "hint" }, hint),
      html("ol", { class: "entries" }, ...entries.map((entry) => this.#row(section, entry))),
      button({ class: "add" }, add, `Add a ${noun}`),
    );
    details.open = this.#open.has(name);
    details.addEventListener("toggle", () => this.#open[details.open ? "add" : "delete"](name));
    return details;
  }

  /** @type {(section: Section, entry: Entry) => HTMLElement} */
  #row(section, entry) {
    const { draft } = this;
    const fixed = this.fixed.has(text(entry.key));
    const key = html("code", { title: "Its key, in formulas and tables" }, text(entry.key));
    const controls = new Controls(entry, (stale) => {
      if (stale) this.#redraw(entry, stale);
      this.changed();
    });
    /** @param {string} label */
    const rename = (label) => {
      put(entry, "label", label);
      if (this.fresh.has(entry)) rekey(draft, entry, label);
      key.textContent = text(entry.key);
    };
    /** @type {(label: string, size?: string) => HTMLElement} */
    const naming = (label, size) =>
      controls.input(label, labelOf(entry), rename, { size, stale: "others" });
    const entries = entriesOf(draft, section.name);
    const [index, others] = [entries.indexOf(entry), entries.filter((other) => other !== entry)];
    /** @type {(name: string, order: Entry[], disabled: boolean) => HTMLElement} */
    const action = (name, order, disabled) => {
      const act = () => {
        this.#rearrange(section.name, order);
        const again = this.#rows.get(entry)?.querySelector(`[name="${name}"]:enabled`);
        const next = again ?? this.host.querySelector(`#${section.name} .add`);
        if (next instanceof HTMLElement) next.focus({ preventScroll: !again });
      };
      return Object.assign(button({ class: "small", name }, act, name), { disabled });
    };
    const actions = html(
      "div",
      { class: "row" },
      key,
      action("Up", others.toSpliced(index - 1, 0, entry), index === 0),
      action("Down", others.toSpliced(index + 1, 0, entry), index === others.length),
      action("Remove", others, fixed),
    );
    const fields = section
      .fields(controls, { draft, naming, fixed })
      .filter((field) => field !== false);
    const row = html("li", { class: "entry" }, ...fields, actions);
    this.#rows.set(entry, row);
    return row;
  }

  /** @type {(section: string, entries: Entry[]) => void} */
  #rearrange(section, entries) {
    put(this.draft, section, entries);
    this.draw();
    this.changed();
  }

  /** @type {(edited: Entry, stale: "others" | "all") => void} */
  #redraw(edited, stale) {
    /** @type {(Element | null)[]} */
    const selects = [...(this.#rows.get(edited)?.querySelectorAll("select") ?? [])];
    const position = selects.indexOf(document.activeElement);
    for (const section of SECTIONS) {
      for (const entry of entriesOf(this.draft, section.name)) {
        if (entry === edited && stale === "others") continue;
        this.#rows.get(entry)?.replaceWith(this.#row(section, entry));
      }
    }
    this.#rows.get(edited)?.querySelectorAll("select")[position]?.focus();
  }
}
