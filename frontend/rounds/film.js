/** @import {Film, Input, Marks} from "../viewer/types.js" */
import { find } from "../viewer/dom.js";
import { ReadersOverlay } from "../viewer/readers-overlay.js";
import { Viewer } from "../viewer/viewer.js";

/** @type {{film: Film, inputs: Input[], readers: {label: string, marks: Marks}[]}} */
const { film, inputs, readers } = JSON.parse(find("#film-data", HTMLScriptElement).text);

const viewer = new Viewer(find("#film", HTMLDivElement), { keys: document.body });
if (readers.length) new ReadersOverlay(viewer).show(inputs, readers);

// A key decides about the film, so it waits until the film is there to be seen.
await viewer.show(film);

/** @type {NodeListOf<HTMLElement>} */
const controls = document.querySelectorAll("[data-key]");
viewer.shortcuts.add(
  "This page",
  [...controls].map((control) => ({
    keys: [control.dataset.key ?? ""],
    label: control.firstChild?.textContent ?? "",
    run: (_, event) => event.repeat || control.click(),
  })),
);
