/** @import {Viewer} from "../viewer/viewer.js" */
/** @import {Evaluation, Protocol, Turn, Work} from "./types.js" */
import { find, html } from "../viewer/dom.js";
import { MarksEditor } from "../viewer/editor.js";
import { InputList } from "../viewer/input-list.js";
import { ReadersOverlay } from "../viewer/readers-overlay.js";
import { latest } from "../viewer/throttle.js";
import { ActiveClock } from "./clock.js";
import { Draft } from "./draft.js";
import { Questions } from "./questions.js";
import { Failure, post } from "./server.js";
import { showValues } from "./values.js";

/**
 * The case in hand: its film, what the reader has entered, the draft of that, and what the server
 * makes of it. It fires `status` when the draft's state may have changed.
 */
export class Desk extends EventTarget {
  /** @type {Draft | undefined} */
  draft;
  /** @type {Evaluation | undefined} Of the present marks; undefined while that is not known. */
  evaluation;
  #clock = new ActiveClock();
  #comment = find("#comment", HTMLTextAreaElement);
  #flag = "";
  #edits = 0;

  /** @param {Viewer} viewer @param {Protocol} protocol */
  constructor(viewer, protocol) {
    super();
    this.viewer = viewer;
    this.protocol = protocol;
    this.others = new ReadersOverlay(viewer);
    this.editor = new MarksEditor(viewer);
    this.list = new InputList(find("#inputs", HTMLElement), this.editor);
    const form = find("#questions", HTMLElement);
    this.questions = new Questions(form, protocol.questions);

    const edited = () => {
      this.#edits += 1;
      this.evaluation = undefined;
      this.evaluate();
    };
    this.editor.addEventListener("input", edited);
    form.addEventListener("input", edited);
    this.editor.addEventListener("change", () => this.record());
    this.editor.addEventListener("accept", () => this.record());
    for (const field of [form, this.#comment]) field.addEventListener("input", () => this.record());
    addEventListener("pagehide", () => this.record());
    for (const event of ["focus", "online"]) addEventListener(event, () => this.draft?.save());
    // Another tab has sent its changes to this case, or submitted it.
    addEventListener("storage", ({ key, newValue }) => {
      if (key === this.draft?.key && newValue === null) this.draft.save();
    });
  }

  /** @returns {Work} */
  get work() {
    return {
      marks: this.editor.marks,
      answers: this.questions.answers,
      comment: this.#comment.value,
      flag: this.#flag,
      accepted: [...this.editor.accepted],
      seconds: this.#clock.seconds,
    };
  }

  /** @param {string} reason Empty takes the flag back. */
  flag(reason) {
    this.#flag = reason;
    const notice = find("#flagged", HTMLElement);
    notice.textContent = `Flagged: ${reason}`;
    notice.hidden = !reason;
  }

  /** @param {Turn} turn @returns {Promise<void>} Settles when the film is sharp. */
  open(turn) {
    const before = this.draft;
    this.record();
    before?.save().then(() => before.close());
    const inHand = () => this.draft === draft;
    /** @type {Draft} */
    const draft = new Draft(turn, {
      onStatus: () => inHand() && this.dispatchEvent(new Event("status")),
      onElsewhere: (work) => inHand() && this.#load(turn, work),
    });
    this.draft = draft;
    this.#showEvaluation(turn, undefined);
    this.#load(turn, draft.work);
    this.others.show(this.editor.inputs, turn.others);
    this.dispatchEvent(new Event("status"));
    const showing = JSON.stringify(before?.turn.film) === JSON.stringify(turn.film);
    return showing ? Promise.resolve() : this.viewer.show(turn.film);
  }

  record() {
    this.draft?.record(this.work);
  }

  /** Ask the server for the constructions, the warnings and any values that the reader may see. */
  evaluate = latest(async () => {
    const [turn, edits, { marks, answers }] = [this.draft?.turn, this.#edits, this.work];
    if (!turn) return;
    /** @type {Evaluation | Failure} */
    const reply = await post(`${turn.url}evaluate`, { marks, answers });
    if (turn !== this.draft?.turn) return;
    const evaluation = reply instanceof Failure ? undefined : reply;
    this.#showEvaluation(turn, evaluation);
    if (edits === this.#edits) this.evaluation = evaluation;
  });

  /** @type {(turn: Turn, work: Work) => void} */
  #load(turn, { marks, answers, comment, flag, accepted, seconds }) {
    const asked = this.protocol.inputs.filter(({ key }) => turn.asked.includes(key));
    // A round that picks some inputs wants them all, optional or not.
    const picked = asked.length < this.protocol.inputs.length;
    const inputs = asked.map((input) => ({ ...input, required: picked || input.required }));
    this.questions.answers = answers;
    this.#comment.value = comment;
    if (comment) find("#commenting", HTMLDetailsElement).open = true;
    this.flag(flag);
    this.#clock.start(seconds);
    this.editor.load(inputs, marks, { suggestion: turn.suggestion, accepted });
    // This drops from the draft what the protocol no longer has.
    this.record();
    this.#edits += 1;
    this.evaluation = undefined;
    if (Object.keys(marks).length) this.evaluate();
  }

  /** @type {(turn: Turn, evaluation: Evaluation | undefined) => void} */
  #showEvaluation(turn, evaluation) {
    const { constructions = [], derived = {}, values = [] } = evaluation ?? {};
    const { warnings = [], exclusions = [] } = evaluation ?? {};
    this.editor.drawConstructions(constructions);
    this.editor.showDerived(derived);
    showValues(find("#values", HTMLElement), values, turn.film.spacing?.source);
    const lines = [
      ...warnings.map(({ message }) => message),
      ...exclusions.map(({ label }) => `Meets a rule for exclusion: ${label}`),
    ];
    const host = find("#warnings", HTMLElement);
    // Rewriting the same words would make a screen reader repeat them throughout a drag.
    if (host.textContent === lines.join("")) return;
    host.replaceChildren(...lines.map((line) => html("p", { class: "notice warning" }, line)));
  }
}
