/** The case page: marking a ruler or a ball on the film, and blacking out a region. */

/** @import {Input} from "../viewer/types.js" */
import { find } from "../viewer/dom.js";
import { MarksEditor } from "../viewer/editor.js";
import { pickRectangle } from "../viewer/rectangle.js";
import { Viewer } from "../viewer/viewer.js";

/** @type {Record<string, Input[]>} What each method of calibration asks for. */
const INPUTS = {
  ruler: [{ key: "mark", kind: "line", label: "Ruler", vertices: 2 }],
  ball: [{ key: "mark", kind: "circle", label: "Marker ball" }],
};

const viewer = new Viewer(find("#viewer", HTMLElement));
viewer.show(JSON.parse(find("#film", HTMLElement).textContent ?? ""));

/** @param {HTMLFormElement} form */
function calibrateWith(form) {
  const editor = new MarksEditor(viewer);
  const mark = find("#id_mark", HTMLInputElement);
  const show = () => {
    const method = String(new FormData(form).get("method"));
    for (const part of form.querySelectorAll("[data-for]")) {
      part.toggleAttribute("hidden", !part.getAttribute("data-for")?.includes(method));
    }
    const drawn = JSON.parse(mark.value || "null");
    editor.load(INPUTS[method] ?? [], drawn ? { mark: drawn } : {});
  };
  editor.addEventListener("change", () => {
    mark.value = JSON.stringify(editor.marks.mark ?? null);
  });
  find("#id_method", HTMLElement).addEventListener("change", () => {
    mark.value = "";
    show();
  });
  show();
}

const calibration = document.querySelector("#calibration");
if (calibration instanceof HTMLFormElement) calibrateWith(calibration);

find("#black-out button", HTMLButtonElement).addEventListener("click", async () => {
  const control = find("#black-out button", HTMLButtonElement);
  const hint = find("#black-out-hint", HTMLElement);
  hint.textContent = "Drag a rectangle over the text. Escape cancels.";
  control.disabled = true;
  const box = await pickRectangle(viewer);
  control.disabled = false;
  hint.textContent = "";
  const question =
    "Black out this region? It cannot be undone, and withdraws any release that holds this image.";
  if (!box || !confirm(question)) return;
  for (const [n, side] of ["left", "top", "right", "bottom"].entries()) {
    find(`#id_${side}`, HTMLInputElement).value = String(box[n]);
  }
  control.form?.submit();
});
