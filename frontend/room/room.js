/** Takes a reader from case to case. */

/** @import {Shortcut} from "../viewer/shortcuts.js" */
/** @import {Film, Marks} from "../viewer/types.js" */
/** @import {Draft} from "./draft.js" */
/** @import {Protocol, Turn} from "./types.js" */
import { find, html } from "../viewer/dom.js";
import { showSchematic } from "../viewer/schematic.js";
import { Viewer } from "../viewer/viewer.js";
import { Desk } from "./desk.js";
import { askForReason, confirmWarnings } from "./dialogs.js";
import { showExample } from "./example.js";
import { say, showBadge, showSaving } from "./notices.js";
import { Failure, post } from "./server.js";

/** Enter is ignored for this long after a film appears: a doubled press must not submit it unseen. */
const SETTLE_MS = 250;

/**
 * @type {{protocol: Protocol, turn: Turn, finished: string[], count: number, room: string,
 *   next: string, example: {film: Film, marks: Marks} | null}}
 */
const page = JSON.parse(find("#room-data", HTMLScriptElement).text);
const viewer = new Viewer(find("#film", HTMLElement), { keys: document.body });
const desk = new Desk(viewer, page.protocol);
/** The pages of the cases that were finished most recently, oldest first. */
const trail = page.finished;
let turn = page.turn;
/** @type {Turn | undefined} The next case, whose film is being preloaded. */
let upcoming;
let shownAt = Infinity;
/** @type {Promise<unknown>} The submitting, skipping or going back that is under way. */
let running = Promise.resolve();

/** The draft of the case in hand. */
const draftInHand = () => /** @type {Draft} */ (desk.draft);

/** The page of the case before this one. */
function previous() {
  const at = trail.indexOf(turn.url);
  return at < 0 ? trail.at(-1) : trail[at - 1];
}

/** @param {Turn} next */
async function show(next) {
  // The protocol has been edited since this page was loaded.
  if (next.protocol !== page.protocol.checksum) return location.assign(next.url);
  turn = next;
  if (upcoming?.token === next.token) upcoming = undefined;
  shownAt = Infinity;
  history.replaceState(null, "", next.url);
  find("#title", HTMLElement).textContent = next.title;
  showProgress();
  find("#trouble [value=skip]", HTMLElement).hidden = next.revision > 0;
  const notes = next.notes.map((note) => html("p", { class: "notice" }, note));
  find("#notes", HTMLElement).replaceChildren(...notes);
  say();
  await desk.open(next);
  if (turn === next) shownAt = performance.now();
}

/** @type {(body: object) => Promise<{turn: Turn | null} | Failure>} */
const fetchNext = (body) => post(page.next, body);

async function preload() {
  const inHand = turn;
  const reply = await fetchNext({ besides: turn.token });
  if (turn !== inHand || reply instanceof Failure) return;
  upcoming = reply.turn ?? undefined;
  if (upcoming) viewer.preload(upcoming.film);
}

/** @type {(url: string) => Promise<{turn: Turn} | Failure>} */
const reopen = (url) => post(`${url}open`);

/** Tell the server that a preloaded case is now on the screen, and catch up with any change. */
async function confirmOpened() {
  const reply = await reopen(turn.url);
  if (!(reply instanceof Failure)) {
    const differs = (/** @type {Turn} */ other) => JSON.stringify(other) !== JSON.stringify(turn);
    if (differs({ ...reply.turn, draft: turn.draft })) show(reply.turn);
    // This copy of the draft may lack the reader's latest marks, so it is not the one to show.
    else if (differs(reply.turn)) draftInHand().save();
  } else if (reply.kind === "gone" || reply.kind === "refused") location.assign(page.room);
}

/**
 * Submit or skip the case in hand, and go on. The next film does not wait for the server's answer.
 * Should that be a refusal, or not come, this case returns with its marks and the reason.
 * @param {"submit" | "skip"} action
 * @param {object} body
 */
async function finish(action, body) {
  const [done, draft, next] = [turn, draftInHand(), upcoming];
  const atOnce = next && !draft.failure;
  desk.record();
  draft.close();
  const sending = post(`${done.url}${action}`, body);
  if (atOnce) show(next);
  showBadge("Submitting…");
  const reply = await sending;
  if (reply instanceof Failure) {
    upcoming = next;
    show({ ...done, draft: draft.fields });
    const kept = reply.kind === "offline" ? " Your marks are kept; try again in a moment." : "";
    return say(new Failure(reply.kind, `Not sent. ${reply.message}${kept}`));
  }
  draft.discard();
  if (action === "submit" && !done.revision) page.count += 1;
  if (!trail.includes(done.url)) trail.push(done.url);
  if (next) {
    if (atOnce) showProgress();
    else show(next);
    showSaving(draftInHand());
    await confirmOpened();
  } else {
    const fetched = await fetchNext({});
    if (fetched instanceof Failure || !fetched.turn) location.assign(page.room);
    else show(fetched.turn);
  }
  preload();
}

function showProgress() {
  find("#count", HTMLElement).textContent = `${page.count} read`;
  find("#previous", HTMLButtonElement).disabled = !previous();
}

async function submit() {
  const { editor, questions } = desk;
  if (performance.now() - shownAt < SETTLE_MS) return;
  editor.finish();
  // The last mark may yet fail a check or, if it is an outline, give a missing point.
  if (!desk.evaluation) await desk.evaluate();
  if (editor.missing.length) {
    editor.select(editor.missing[0].key);
    const labels = editor.missing.map(({ label }) => label);
    const rest = labels.length > 3 ? ` and ${labels.length - 3} more` : "";
    return say(
      `Still to place, or to mark as not visible: ${labels.slice(0, 3).join(", ")}${rest}.`,
    );
  }
  if (!questions.reportValidity()) return;
  const { warnings = [] } = desk.evaluation ?? {};
  if (warnings.length && !(await confirmWarnings(warnings))) return;
  const { accepted: _, ...work } = desk.work;
  const confirmed = warnings.map(({ key }) => key);
  return finish("submit", { ...work, confirmed, revision: turn.revision });
}

async function skipOrFlag() {
  const { choice, reason } = await askForReason(desk.work.flag);
  if (choice === "skip") return finish("skip", { reason });
  if (choice) desk.flag(choice === "flag" ? reason : "");
  desk.record();
}

async function goBack() {
  const url = previous();
  const reply = url && (await reopen(url));
  if (!reply) return;
  if (reply instanceof Failure) return say(`The last case cannot be opened. ${reply.message}`);
  upcoming = undefined;
  show(reply.turn);
  preload();
}

/**
 * Make a button and a key of an action. One action runs at a time, and one that has had to wait is
 * dropped if another case has come up meanwhile.
 * @param {string} id
 * @param {string} key
 * @param {string} label
 * @param {() => Promise<unknown>} action
 * @returns {Shortcut}
 */
function control(id, key, label, action) {
  function act() {
    const meant = turn.token;
    running = running
      .then(() => turn.token === meant && action())
      .catch(reportError)
      // A question that needs an answer keeps the focus.
      .then(() => document.activeElement?.matches(":invalid") || viewer.stage.focus());
  }
  find(`#${id}`, HTMLElement).addEventListener("click", act);
  return { keys: [key], label, run: (_, { repeat }) => repeat || act() };
}

viewer.shortcuts.add("Cases", [
  control("submit", "Enter", "Submit, and go to the next case", submit),
  control("skip", "S", "Skip or flag this case", skipOrFlag),
  control("previous", "B", "Go back to the last case", goBack),
]);
find("#questions", HTMLElement).addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.repeat) return;
  event.preventDefault();
  find("#submit", HTMLElement).click();
});
desk.addEventListener("status", () => showSaving(draftInHand()));
desk.editor.addEventListener("change", () => desk.draft?.failure || say());

const { example, protocol } = page;
const opening = show(turn);
viewer.stage.focus();
if (example) {
  showExample(desk.list.picture, desk.editor, example);
} else if (protocol.schematic) {
  showSchematic(desk.list.picture, desk.editor, protocol.schematic);
}
await opening;
preload();
