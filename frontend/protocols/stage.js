/** @import {Opened} from "./types.js" */
import { find } from "../viewer/dom.js";

const stage = find("#stage", HTMLElement);
const chooser = find("#film-file", HTMLInputElement);
const status = find("#film-status", HTMLElement);

/** Show a message over the film, or none. @param {string} text */
export function say(text, kind = "error") {
  status.textContent = text;
  status.className = `notice ${kind}`;
  status.hidden = !text;
}

/** @type {(file: File, frame?: string) => Promise<Opened | undefined>} */
async function upload(file, frame = "") {
  say("Opening the film…", "");
  const body = new FormData();
  // Its own name may be the patient's, and the server has no use for it.
  body.append("file", file, "film");
  body.append("frame", frame);
  const headers = { "X-CSRFToken": find("meta[name=csrf-token]", HTMLMetaElement).content };
  const reply = await fetch(stage.dataset.upload ?? "", { method: "POST", headers, body })
    .then((response) => response.json())
    .catch(() => ({ message: "The film could not be sent. Reload the page and try again." }));
  say(reply.message ?? "");
  if (!reply.frames) return reply.film && reply;
  const chosen = prompt(`This file has ${reply.frames} frames. Which one?`, "1");
  return chosen ? upload(file, chosen) : undefined;
}

/**
 * Take a film that is dropped anywhere on the page, pasted or chosen.
 * @param {(opened: Opened) => void} open
 */
export function acceptFilms(open) {
  /** @param {FileList | null | undefined} files */
  async function take(files) {
    if (!files?.length) return;
    if (files.length > 1) return say("One film at a time here. For many, make a study.");
    const opened = await upload(files[0]);
    chooser.value = "";
    if (opened) open(opened);
  }

  for (const button of document.querySelectorAll("[data-choose-film]")) {
    button.addEventListener("click", () => chooser.click());
  }
  chooser.addEventListener("change", () => take(chooser.files));
  document.addEventListener("paste", (event) => take(event.clipboardData?.files));
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      stage.classList.toggle("is-over", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files);
    });
  }
}
