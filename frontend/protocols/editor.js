/** @import {Checked} from "./types.js" */
import { Failure, post } from "../room/server.js";
import { find, html } from "../viewer/dom.js";
import { latest } from "../viewer/throttle.js";
import { Bench } from "./bench.js";
import { entriesOf, text } from "./draft.js";
import { ProtocolForm } from "./form.js";

const page = find("#editor", HTMLFormElement);
const source = find("#source", HTMLTextAreaElement);
const asText = find("#as-text", HTMLButtonElement);
const fault = find("#fault", HTMLElement);
const bench = new Bench();
const form = new ProtocolForm(find("#form", HTMLElement), () => edited("form"));

/** @type {"form" | "text"} Where the last change was made. The text keeps its comments until then. */
let newest = "text";
/** @type {Checked | undefined} */
let checked;
let unsaved = false;

const check = latest(async () => {
  const from = newest;
  /** @type {Checked | Failure} */
  const reply = await post(
    page.dataset.check ?? "",
    from === "form" ? { document: form.draft } : { source: source.value },
  );
  checked = reply instanceof Failure ? undefined : reply;
  if (checked && from === "form" && newest === "form") source.value = checked.source;
  if (checked?.protocol) bench.use(checked.protocol);
  const where = form.host.hidden ? `Line ${checked?.fault?.line}` : form.pointOut(checked?.fault);
  const cause = checked?.fault && [where, checked.fault.cause].filter(Boolean).join(": ");
  fault.textContent = reply instanceof Failure ? reply.message : (cause ?? "");
  fault.hidden = !fault.textContent;
});

/** @param {typeof newest} where */
function edited(where) {
  newest = where;
  unsaved = true;
  check();
}

/** A text that is not YAML has no form, so it stays a text. @param {boolean} wanted */
async function showText(wanted) {
  await check();
  const showsText = wanted || (newest === "text" && !checked?.document);
  if (!showsText && newest === "text") {
    form.draft = checked?.document ?? {};
    form.draw();
  }
  form.host.hidden = showsText;
  find("#text", HTMLElement).hidden = !showsText;
  asText.ariaPressed = String(showsText);
  if (checked?.fault) check();
}

source.addEventListener("input", () => edited("text"));
asText.addEventListener("click", () => showText(asText.ariaPressed !== "true"));
find("#open", HTMLInputElement).addEventListener("change", async () => {
  source.value = (await find("#open", HTMLInputElement).files?.[0]?.text()) ?? source.value;
  edited("text");
});
find("#download", HTMLButtonElement).addEventListener("click", async () => {
  await check();
  const href = URL.createObjectURL(new Blob([source.value], { type: "application/yaml" }));
  html("a", { href, download: `${text(checked?.document?.name) || "protocol"}.yaml` }).click();
});
page.addEventListener("keydown", (event) => {
  // Enter in a field would otherwise save and leave.
  if (
    event.key === "Enter" &&
    event.target instanceof HTMLInputElement &&
    event.target.type === "text"
  ) {
    event.preventDefault();
  }
});
page.addEventListener("submit", async (event) => {
  event.preventDefault();
  await check();
  if (!checked?.protocol)
    return form.host.querySelector(".errorlist")?.scrollIntoView({ block: "center" });
  unsaved = false;
  page.submit();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

await showText(false);
for (const entry of ["landmarks", "questions"].flatMap((name) => entriesOf(form.draft, name))) {
  if ("fresh" in page.dataset) form.fresh.add(entry);
  if ("inUse" in page.dataset) form.fixed.add(text(entry.key));
}
form.draw();
