/** @import {Warning} from "./types.js" */
import { find, html } from "../viewer/dom.js";

/** @type {(dialog: HTMLDialogElement) => Promise<string>} The value of the button that closed it. */
function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/** @param {Warning[]} warnings */
export async function confirmWarnings(warnings) {
  const items = warnings.map(({ message }) => html("li", {}, message));
  find("#confirm ul", HTMLElement).replaceChildren(...items);
  return (await ask(find("#confirm", HTMLDialogElement))) === "submit";
}

/** @param {string} flag The present flag. */
export async function askForReason(flag) {
  const field = find("#reason", HTMLInputElement);
  field.value = flag;
  find("#trouble [value=unflag]", HTMLElement).hidden = !flag;
  const choice = await ask(find("#trouble", HTMLDialogElement));
  return { choice, reason: field.value.trim() };
}
