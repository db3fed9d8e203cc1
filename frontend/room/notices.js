/** What the room's panel says about saving, and about what went wrong. */

/** @import {Draft} from "./draft.js" */
import { find, html } from "../viewer/dom.js";
import { Failure } from "./server.js";

const badge = find("#saved", HTMLElement);
const notice = find("#problem", HTMLElement);

/** @type {Partial<Record<Failure["kind"], string>>} */
const REMEDIES = { "signed out": "Sign in again", outdated: "Reload", gone: "Go on" };

/** Show a problem, with a link that mends it if there is one, or clear it. @param {Failure | string} problem */
export function say(problem = "") {
  notice.hidden = !problem;
  notice.dataset.kind = problem instanceof Failure ? problem.kind : "";
  if (!(problem instanceof Failure)) return notice.replaceChildren(problem);
  const remedy = REMEDIES[problem.kind];
  // This case's own address leads through signing in; the one above it to the next case.
  const href = problem.kind === "gone" ? ".." : location.pathname;
  notice.replaceChildren(problem.message, ...(remedy ? [" ", html("a", { href }, remedy)] : []));
}

/** @type {(words: string, tone?: string) => void} */
export function showBadge(words, tone = "") {
  badge.className = `badge ${tone}`;
  if (badge.textContent !== words) badge.textContent = words;
}

/** @param {Draft} draft */
export function showSaving({ failure, saved }) {
  // A submission's failure says more than the draft's, which follows it for the same reason.
  const news = failure ? failure.kind !== notice.dataset.kind : badge.classList.contains("warning");
  if (news) say(failure);
  if (!failure) return saved ? showBadge("Saved", "success") : showBadge("Saving…");
  const kept = failure.kind === "offline" || failure.kind === "signed out";
  showBadge(kept ? "Kept on this device" : "Not saved", "warning");
}
