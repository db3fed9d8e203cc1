/** @import {MarksEditor} from "./editor.js" */
/** @import {Shortcut} from "./shortcuts.js" */
/** @import {Point} from "./types.js" */
import { isPath } from "./editor-tool.js";

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE_IMAGE_PX = 0.25;
const STRIDE_SCREEN_PX = 8;
const PAN_SCREEN_PX = 60;

/** @type {(editor: MarksEditor, direction: Point, far: boolean) => void} */
function nudge(editor, [dx, dy], far) {
  const { viewer, state } = editor;
  const point = state.handle && editor.markOf(state.handle.key)?.points[state.handle.index];
  if (!state.handle || !point) {
    return viewer.move((view) => view.pan(-dx * PAN_SCREEN_PX, -dy * PAN_SCREEN_PX));
  }
  // On the screen, so that left is left however the film is turned.
  const step = far ? STRIDE_SCREEN_PX : NUDGE_IMAGE_PX * viewer.view.zoom;
  const [x, y] = viewer.view.toScreen(point);
  viewer.attention = viewer.view.toImage([x + dx * step, y + dy * step]);
  editor.tool.moveTo(state.handle, viewer.attention);
  editor.commit({ merge: `nudge ${state.handle.key} ${state.handle.index}` });
}

/** Remove the selected vertex of a path that can spare one, or else the mark. @param {MarksEditor} editor */
function remove(editor) {
  const { handle, current, drawing } = editor.state;
  const input = editor.inputs.find(({ key }) => key === (handle?.key ?? current));
  const points = input && editor.state.marks.get(input.key)?.points;
  if (!input || !points) return;
  const fewest = drawing ? 1 : input.kind === "outline" ? 3 : 2;
  if (!handle || !isPath(input) || points.length <= fewest) return editor.clear(input.key);
  const index = Math.max(0, handle.index - 1);
  const left = points.toSpliced(handle.index, 1);
  editor.put(input.key, { points: left }, { handle: { key: input.key, index } });
  editor.commit();
}

/** @type {(editor: MarksEditor) => Shortcut[]} */
export function editorKeys(editor) {
  const { viewer } = editor;
  const arrows = Object.keys(ARROWS);
  const toggle = (/** @type {"labelled" | "concealed"} */ name) => () => {
    editor[name] = !editor[name];
    viewer.redraw();
  };
  return [
    { keys: [], shown: "Click", label: "Place the highlighted landmark, or add a vertex" },
    { keys: [], shown: "Drag", label: "Move a point; draw a line, outline or circle" },
    { keys: [], shown: "Drag on a line", label: "Redraw that stretch" },
    {
      keys: ["Space"],
      label: "Place at the pointer, or in the middle",
      run() {
        const { current, state } = editor;
        const finished = current && isPath(current) && editor.markOf(current.key) && !state.drawing;
        const { width, height } = viewer.view;
        if (current && !finished) {
          editor.tool.place(current, viewer.pointer ?? [width / 2, height / 2], 0);
        }
      },
    },
    {
      keys: arrows,
      shown: "Arrows",
      label: "Nudge by a quarter of a pixel",
      run: (key) => nudge(editor, ARROWS[key], false),
    },
    {
      keys: arrows.map((key) => `Shift+${key}`),
      shown: "Shift+Arrows",
      label: "Nudge further",
      run: (_, event) => nudge(editor, ARROWS[event.key], true),
    },
    {
      keys: ["N"],
      label: "Next landmark, zoomed in; least certain first",
      run: () => editor.step(1),
    },
    { keys: ["P", "Shift+N"], label: "Previous landmark", run: () => editor.step(-1) },
    {
      keys: ["V"],
      label: "Not visible",
      run: () => editor.subject && editor.toggleNotVisible(editor.subject.key),
    },
    {
      keys: ["Delete", "Backspace"],
      label: "Remove the point or vertex",
      run: () => remove(editor),
    },
    { keys: ["Enter"], label: "End the line or outline", run: () => editor.finish() },
    {
      keys: ["Escape"],
      shown: "Esc",
      label: "Select nothing",
      run() {
        viewer.gestures.cancel();
        if (!editor.finish()) editor.select(undefined);
      },
    },
    { keys: ["Ctrl+Z"], label: "Undo", run: () => editor.undo() },
    { keys: ["Ctrl+Shift+Z", "Ctrl+Y"], label: "Redo", run: () => editor.redo() },
    { keys: ["L"], label: "Show every label", run: toggle("labelled") },
    { keys: ["O"], label: "Hide the marks", run: toggle("concealed") },
  ];
}
