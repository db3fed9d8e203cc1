/** @import {Answers} from "../room/types.js" */
/** @import {Input, Marks} from "../viewer/types.js" */
/** @import {Opened, Protocol} from "./types.js" */
import { waitForJob } from "../jobs/wait.js";
import { Failure, post } from "../room/server.js";
import { find, html } from "../viewer/dom.js";
import { Bench } from "./bench.js";
import { say } from "./stage.js";

/**
 * @typedef {object} Choice
 * @property {Protocol} protocol
 * @property {{key: string, label: string, value: string}[]} parameters
 * @property {{id: number, name: string}[]} models
 *
 * @typedef {object} Kept What a reload brings back.
 * @property {string} [url]
 * @property {Record<string, string>} fields
 * @property {Marks} marks
 * @property {Marks} suggestion
 * @property {Answers} answers
 * @property {boolean} confirmed
 */

const STORAGE_KEY = "quick-measure";
const NO_MODEL = "No model of yours suggests these marks yet. An annotation campaign trains one.";
/** @type {Record<string, Input>} The colon keeps their keys apart from any protocol's. */
const TOOLS = {
  ruler: {
    key: ":ruler",
    kind: "line",
    vertices: 2,
    required: true,
    label: "Ruler",
    definition: "A known length, at the height of the bone.",
  },
  ball: {
    key: ":ball",
    kind: "circle",
    required: true,
    label: "Marker ball",
    definition: "The ball's outer edge.",
  },
};
/** @type {Record<string, string>} */
const SIZES = {
  ruler: "Its length (mm)",
  ball: "Its diameter (mm)",
  typed: "A pixel's width (mm)",
};

const bench = new Bench();
const { editor } = bench;
const protocols = find("#protocol", HTMLSelectElement);
const models = find("#model", HTMLSelectElement);
const method = find("#method", HTMLSelectElement);
const millimetres = find("#millimetres", HTMLInputElement);
const parameters = find("#parameters", HTMLElement);
const errors = ["error_mm", "error_px"].map((name) => find(`[name=${name}]`, HTMLInputElement));
const confirm = find("#confirm", HTMLButtonElement);
const sample = find("#sample", HTMLButtonElement);
const plan = find("#plan", HTMLFormElement);
const suggestionStatus = find("#suggestion-status", HTMLElement);
let confirmed = false;

const parameterFields = () => [...parameters.querySelectorAll("input")];
const fields = () => [protocols, method, millimetres, ...errors, ...parameterFields()];

bench.settings = () => ({
  parameters: Object.fromEntries(parameterFields().map(({ name, value }) => [name, value])),
  scale: {
    method: method.value,
    millimetres: millimetres.value || null,
    ...editor.marks[TOOLS[method.value]?.key],
  },
  ...Object.fromEntries(
    errors.filter(({ value }) => value).map(({ name, value }) => [name, value]),
  ),
});

/** @param {{marks?: Marks, suggestion?: Marks}} options */
function useProtocol(protocol = bench.protocol, options = {}) {
  find("#size", HTMLElement).hidden = !SIZES[method.value];
  find("#size-name", HTMLElement).textContent = SIZES[method.value] ?? "";
  const tool = TOOLS[method.value];
  if (protocol) bench.use(protocol, { ...options, tools: tool ? [tool] : [] });
}

/** @param {{marks?: Marks, suggestion?: Marks}} options */
async function chooseProtocol(options = {}) {
  const key = protocols.value;
  /** @type {Choice | Failure} */
  const choice = await post(protocols.dataset.url ?? "", { protocol: key });
  if (key !== protocols.value) return;
  if (choice instanceof Failure) return say(choice.message);
  parameters.replaceChildren(
    ...choice.parameters.map(({ key, label, value }) => {
      const field = html("input", { id: `parameter-${key}`, name: key, value });
      return html("label", { class: value.includes(",") ? "field" : "pair" }, label, field);
    }),
  );
  models.replaceChildren(...choice.models.map(({ id, name }) => new Option(name, String(id))));
  find("#suggesting", HTMLElement).hidden = !choice.models.length;
  suggestionStatus.textContent = models.value ? "" : NO_MODEL;
  useProtocol(choice.protocol, options);
}

/** @type {(url: string) => Promise<{marks: Marks} | {message: string}>} */
async function fetchSuggestion(url) {
  /** @type {{status: string, result: string} | Failure} */
  const job = await post(`${url}suggestions/`, { protocol: protocols.value, model: models.value });
  if (job instanceof Failure) return job;
  const ending = await waitForJob(job.status);
  return ending.state === "done" ? post(job.result) : ending;
}

/** Fill in the model's marks. One that the user has placed or moved stays where it is. */
async function suggest() {
  const { opened, protocol } = bench;
  if (!opened || !models.value) return;
  suggestionStatus.textContent = "The model is looking at the film…";
  const reply = await fetchSuggestion(opened.url);
  if (opened !== bench.opened || protocol !== bench.protocol) return;
  if ("message" in reply) {
    suggestionStatus.textContent = `No suggestion: ${reply.message}`;
    return;
  }
  suggestionStatus.textContent = "Check each suggested mark, and drag any that is wrong.";
  const own = Object.entries(editor.marks).filter(([key]) => editor.status(key) !== "suggested");
  useProtocol(protocol, {
    marks: { ...reply.marks, ...Object.fromEntries(own) },
    suggestion: reply.marks,
  });
}

/** Open a phantom, with the marks that the demo's model suggests for it. */
async function trySample() {
  const { protocol } = bench;
  say("Drawing a film…", "");
  /** @type {(Opened & {marks: Marks}) | Failure} */
  const reply = await post(sample.dataset.url ?? "", { protocol: protocols.value });
  say(reply instanceof Failure ? reply.message : "");
  if (reply instanceof Failure || bench.opened || protocol !== bench.protocol) return;
  bench.open(reply);
  startOnFilm({ marks: reply.marks, suggestion: reply.marks });
  suggestionStatus.textContent = "The demo's simulated model suggested these marks.";
}

/** @param {{marks?: Marks, suggestion?: Marks}} options */
function startOnFilm(options = {}) {
  method.value = "file";
  millimetres.value = "";
  suggestionStatus.textContent = models.value ? "" : NO_MODEL;
  useProtocol(bench.protocol, options);
}

function showState() {
  const { opened, measured } = bench;
  const review = find("#review", HTMLElement);
  review.textContent = confirmed ? "Confirmed" : "Unreviewed";
  review.className = `badge ${confirmed ? "success" : "warning"}`;
  for (const button of plan.querySelectorAll("button")) {
    button.disabled = button.matches(".link") ? !opened : !measured;
  }
  confirm.disabled ||= confirmed || editor.missing.length > 0;
  const spacing = measured?.spacing;
  const missing = method.value === "file" ? "The file has no scale." : "No scale yet.";
  find("#scale", HTMLElement).textContent = spacing
    ? `${Number(spacing.x.toPrecision(4))} mm a pixel (${spacing.source}).`
    : measured
      ? `${missing} Angles need none; lengths are in pixels.`
      : "";
  find("#error-mm", HTMLElement).hidden = !spacing;
  find("#error-px", HTMLElement).hidden = Boolean(spacing);
}

function keep() {
  /** @type {Kept} */
  const kept = {
    url: bench.opened?.url,
    fields: Object.fromEntries(fields().map(({ id, name, value }) => [id || name, value])),
    marks: editor.marks,
    suggestion: Object.fromEntries(editor.suggestion),
    answers: bench.questions.answers,
    confirmed,
  };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
}

/** Go on with this tab's film, unless a link asks for another protocol. */
async function start() {
  /** @type {Kept | null} */
  const kept = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
  const asked = new URLSearchParams(location.search).get("protocol");
  history.replaceState(null, "", location.pathname);
  protocols.value = asked ?? kept?.fields.protocol ?? "";
  const resumes = protocols.value === kept?.fields.protocol;
  if (!protocols.value) protocols.selectedIndex = 0;
  /** @type {Opened | Failure | undefined} */
  const opened = resumes && kept?.url ? await post(kept.url) : undefined;
  await chooseProtocol();
  if (!kept || !opened || opened instanceof Failure || bench.opened) return;
  bench.open(opened);
  for (const field of fields()) field.value = kept.fields[field.id || field.name] ?? field.value;
  bench.questions.answers = kept.answers;
  useProtocol(bench.protocol, { marks: kept.marks, suggestion: kept.suggestion });
  confirmed = kept.confirmed;
}

bench.addEventListener("open", () => {
  startOnFilm();
  suggest();
});
sample.addEventListener("click", trySample);
bench.addEventListener("change", () => {
  confirmed = false;
  showState();
});
bench.addEventListener("measured", showState);
protocols.addEventListener("change", () => chooseProtocol({ suggestion: {} }).then(suggest));
find("#suggest", HTMLButtonElement).addEventListener("click", suggest);
method.addEventListener("change", () => {
  millimetres.value = "";
  useProtocol();
});
for (const field of [millimetres, parameters, ...errors]) {
  field.addEventListener("input", () => bench.refresh());
}
confirm.addEventListener("click", () => {
  confirmed = bench.questions.reportValidity();
  showState();
});
plan.addEventListener("submit", () => {
  plan.action = `${bench.opened?.url}plan/`;
  find("[name=sheet]", HTMLInputElement).value = JSON.stringify({ ...bench.sheet, confirmed });
});
find("#discard", HTMLButtonElement).addEventListener("click", async () => {
  const reply = await post(`${bench.opened?.url}discard/`);
  if (reply instanceof Failure && reply.kind !== "gone") say(reply.message);
  else bench.open(undefined);
});
await start();
addEventListener("pagehide", keep);
