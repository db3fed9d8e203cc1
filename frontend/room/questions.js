/** @import {Answers, Question} from "./types.js" */
import { html } from "../viewer/dom.js";

/** @param {Question} question */
function controlFor({ kind, choices, minimum, maximum }) {
  if (kind === "choice") {
    return html("select", {}, ...["", ...choices].map((choice) => new Option(choice, choice)));
  }
  if (kind === "text") return html("input", { type: "text", maxlength: 2000 });
  const [min, max] = [minimum ?? undefined, maximum ?? undefined];
  return html("input", { type: "number", step: "any", min, max });
}

/** A protocol's questions as form fields. The host gets their `input` events. */
export class Questions {
  /** @param {HTMLElement} host @param {Question[]} questions */
  constructor(host, questions) {
    this.fields = questions.map((question) => {
      const { label, unit, required, definition } = question;
      const control = Object.assign(controlFor(question), { required, title: definition });
      const caption = `${label}${unit ? ` (${unit})` : ""}${required ? "" : ", if you can"}`;
      host.append(html("label", { class: "field" }, caption, control));
      return { question, control };
    });
  }

  /** @returns {Answers} */
  get answers() {
    const given = this.fields.filter(({ control }) => control.value && control.validity.valid);
    return Object.fromEntries(
      given.map(({ question: { key, kind }, control: { value } }) => [
        key,
        kind === "number" ? Number(value) : value,
      ]),
    );
  }

  set answers(answers) {
    for (const { question, control } of this.fields) {
      control.value = Object.hasOwn(answers, question.key) ? String(answers[question.key]) : "";
    }
  }

  /** Point out the first answer that is missing or out of range. */
  reportValidity() {
    return this.fields.every(({ control }) => control.reportValidity());
  }
}
