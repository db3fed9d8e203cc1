/** The labelled controls of one entry in the editor's form. */

/** @import {Entry} from "./types.js" */
import { html } from "../viewer/dom.js";
import { put, text } from "./draft.js";

export class Controls {
  /**
   * @param {Entry} entry
   * @param {(stale?: "others" | "all") => void} changed Says which entries need drawing again.
   */
  constructor(entry, changed) {
    this.entry = entry;
    this.changed = changed;
  }

  /**
   * @param {string} label
   * @param {string} value
   * @param {(value: string) => void} set
   * @param {{size?: string, long?: boolean, stale?: "others"}} options
   */
  input(label, value, set, { size, long, stale } = {}) {
    const control = long ? html("textarea", { rows: 1 }) : html("input");
    control.value = value;
    control.addEventListener("input", () => {
      set(control.value);
      this.changed(stale);
    });
    return html("label", { class: size }, label, control);
  }

  /** @type {(name: string, label: string, options?: {size?: string, long?: boolean}) => HTMLElement} */
  text(name, label, options) {
    return this.input(
      label,
      text(this.entry[name]),
      (value) => put(this.entry, name, value),
      options,
    );
  }

  /** @type {(name: string, label: string) => HTMLElement} */
  formula(name, label) {
    const field = this.text(name, label, { size: "formula", long: true });
    field.querySelector("textarea")?.setAttribute("spellcheck", "false");
    return field;
  }

  /**
   * Values with commas between them. With `single`, one value is not a list.
   * @type {(name: string, label: string, options?: {size?: string, single?: boolean}) => HTMLElement}
   */
  list(name, label, { size, single } = {}) {
    /** @param {string} value */
    const set = (value) => {
      const items = value
        .split(",")
        .map((item) => item.trim())
        .filter(Boolean);
      put(this.entry, name, single && !value.includes(",") ? value : items);
    };
    return this.input(label, [this.entry[name] ?? []].flat().join(", "), set, { size });
  }

  /**
   * @param {string} label
   * @param {[value: string, name: string, disabled?: boolean][]} options
   * @param {string} value
   * @param {(value: string) => void} set
   * @param {{size?: string, disabled?: boolean}} more
   */
  select(label, options, value, set, { size, disabled = false } = {}) {
    const control = html("select");
    for (const [value, name, disabled = false] of options) {
      control.append(Object.assign(new Option(name, value), { disabled }));
    }
    Object.assign(control, { value, disabled });
    control.addEventListener("change", () => {
      set(control.value);
      this.changed("all");
    });
    return html("label", { class: size }, label, control);
  }

  /**
   * A field that the file leaves out when it has the first of the options.
   * @type {(name: string, label: string, options: Record<string, string>, more?: {size?: string, disabled?: boolean}) => HTMLElement}
   */
  choice(name, label, options, more = { size: "third" }) {
    const [usual] = Object.keys(options);
    const spelled = text(this.entry[name])
      .toLowerCase()
      .replace(/^yes$/, "true")
      .replace(/^no$/, "false");
    const set = (/** @type {string} */ value) =>
      put(this.entry, name, value === usual ? "" : value);
    return this.select(label, Object.entries(options), spelled || usual, set, more);
  }
}
