/** The page on which a manager marks the example film. */

/** @import {Film, Input, Marks} from "../viewer/types.js" */
import { find } from "../viewer/dom.js";
import { MarksEditor } from "../viewer/editor.js";
import { InputList } from "../viewer/input-list.js";
import { Viewer } from "../viewer/viewer.js";

/** @type {{film: Film, inputs: Input[], marks: Marks}} */
const { film, inputs, marks } = JSON.parse(find("#example-data", HTMLScriptElement).text);
const viewer = new Viewer(find("#film", HTMLElement), { keys: find("#marking", HTMLElement) });
const editor = new MarksEditor(viewer);
new InputList(find("#inputs", HTMLElement), editor);
editor.load(inputs, marks);
viewer.show(film);

find("#example-form", HTMLFormElement).addEventListener("formdata", ({ formData }) => {
  formData.set("marks", JSON.stringify(editor.marks));
});
