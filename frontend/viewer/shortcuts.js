import { button, html } from "./dom.js";

/**
 * @typedef {object} Shortcut
 * @property {string[]} keys As `KeyboardEvent.key`, letters in capitals, after `Ctrl+`, `Shift+`.
 * @property {string} label
 * @property {(key: string, event: KeyboardEvent) => unknown} [run] False passes the key on. An
 *   entry without it only describes a gesture.
 * @property {string} [shown] What the help says in place of the keys.
 */

/** @type {(event: KeyboardEvent) => string} */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  // Shift is part of how a symbol such as ? is typed, so it is named only with letters and words.
  const shift = shiftKey && /^[a-z]/i.test(key) ? "Shift+" : "";
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shift}${name}`;
}

/** Whether the key belongs to the control that has the focus. @param {KeyboardEvent} event */
function isTaken({ target, key, altKey }) {
  if (altKey || !(target instanceof Element)) return true;
  if (target.closest("input, textarea, select, dialog")) return true;
  return (key === "Enter" || key === " ") && Boolean(target.closest("button, a, summary"));
}

/** The keys of a viewer and of the page around it, and the help that lists them. */
export class Shortcuts {
  /** @type {Map<string, Shortcut[]>} */
  #groups = new Map();

  /** @param {HTMLElement} scope Keys work while the focus is in here. */
  constructor(scope) {
    this.scope = scope;
    scope.addEventListener("keydown", (event) => {
      if (isTaken(event)) return;
      const key = nameOf(event);
      const used = [...this.#groups.values()]
        .flat()
        .some(({ keys, run }) => keys.includes(key) && run && run(key, event) !== false);
      if (used) event.preventDefault();
    });
  }

  /** @type {(group: string, shortcuts: Shortcut[]) => void} Earlier ones are tried first. */
  add(group, shortcuts) {
    this.#groups.set(group, shortcuts);
  }

  showHelp() {
    const sections = [...this.#groups].toReversed().map(([group, shortcuts]) => {
      const rows = shortcuts.flatMap(({ keys, label, shown = keys[0] }) => [
        html("dt", {}, keys.length ? html("kbd", {}, shown) : shown),
        html("dd", {}, label),
      ]);
      return html("section", {}, html("h3", {}, group), html("dl", {}, ...rows));
    });
    const dialog = html("dialog", { class: "viewer-help viewer-part", "aria-label": "Shortcuts" });
    const close = button({}, () => dialog.close(), "Close");
    dialog.append(
      html("header", {}, html("h2", {}, "Shortcuts"), close),
      html("div", { tabindex: 0 }, ...sections),
    );
    dialog.addEventListener("close", () => dialog.remove());
    this.scope.append(dialog);
    dialog.showModal();
  }
}
