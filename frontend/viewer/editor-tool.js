/** @import {Handle, MarksEditor} from "./editor.js" */
/** @import {Drag} from "./gestures.js" */
/** @import {Input, Point} from "./types.js" */
import { distance, nearestOnPath, replaceStretch, simplify } from "./geometry.js";

/* All in screen pixels. */
const HOVER_REACH = 9;
/** Vertices that lie closer together have no handles, so that a drag there redraws the stretch. */
const HANDLE_GAP = 16;
/** A stroke that starts this many reaches from a path redraws it. */
const REDRAW_REACHES = 3;
const STROKE_TOLERANCE = 0.6;
const CLICKED_RADIUS = 40;
const LEAST_RADIUS = 2;

/** @type {(input: Input) => boolean} */
export const isPath = ({ kind }) => kind === "line" || kind === "outline";

/** @type {(onScreen: Point[]) => number[]} The vertices that are far enough apart to be dragged. */
export function handlesOf(onScreen) {
  const clear = (/** @type {number} */ a, /** @type {number} */ b) =>
    !onScreen[b] || distance(onScreen[a], onScreen[b]) >= HANDLE_GAP;
  const all = [...onScreen.keys()];
  return all.length <= 4 ? all : all.filter((i) => clear(i, i - 1) && clear(i, i + 1));
}

/** What clicks and drags on the film do to the marks. Its points are on the screen. */
export class EditorTool {
  /** @type {Point[]} The freehand stroke that is under way, in image pixels. */
  stroke = [];

  /** @param {MarksEditor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  get #view() {
    return this.editor.viewer.view;
  }

  /** The input that is waiting to be placed or finished. */
  get #waiting() {
    const { current, state } = this.editor;
    const empty = current && !this.editor.markOf(current.key)?.points.length;
    return empty || state.drawing ? current : undefined;
  }

  /** @param {Point} at */
  cursor(at) {
    if (this.#waiting) return "crosshair";
    if (this.#handleAt(at, HOVER_REACH) || this.#rimAt(at, HOVER_REACH)) return "move";
    return this.editor.current || this.#pathAt(at, HOVER_REACH) ? "crosshair" : "";
  }

  /** @type {(at: Point, reach: number) => void} */
  click(at, reach) {
    const { editor } = this;
    // Landmarks often lie closer than a handle's reach, so placing comes before selecting.
    if (this.#waiting) return this.place(this.#waiting, at, reach);
    const { current } = editor;
    const handle = this.#handleAt(at, reach);
    const path = this.#pathAt(at, reach);
    const rim = this.#rimAt(at, reach);
    if (current?.kind === "point" && (!handle || handle.key === current.key)) {
      this.place(current, at, reach);
    } else if (handle) editor.select(handle.key, handle.index);
    else if (path && path.input === current && !current.vertices) {
      const index = Math.floor(path.at) + 1;
      const points = this.#points(current.key).toSpliced(index, 0, this.#view.toImage(at));
      editor.put(current.key, { points }, { handle: { key: current.key, index } });
      editor.commit();
    } else editor.select((path?.input ?? rim)?.key);
  }

  /** @type {(input: Input, at: Point, reach: number) => void} Put a point or one more vertex. */
  place(input, at, reach) {
    const { editor } = this;
    const { key, kind } = input;
    const point = this.#view.toImage(at);
    if (!this.#view.contains(point)) return;
    if (!isPath(input)) {
      const radius = editor.markOf(key)?.radius ?? CLICKED_RADIUS / this.#view.zoom;
      const mark = kind === "circle" ? { points: [point], radius } : { points: [point] };
      editor.put(key, mark, { handle: { key, index: 0 } });
      return editor.commit({ advance: true });
    }
    const drawn = editor.state.drawing ? this.#view.allToScreen(this.#points(key)) : [];
    const onLast = drawn.length && distance(at, drawn[drawn.length - 1]) < reach / 2;
    const closes = kind === "outline" && drawn.length > 2 && distance(at, drawn[0]) < reach;
    if (onLast || closes) editor.finish();
    else this.#extend(input, [point], drawn.length + 1 === input.vertices);
  }

  /** @type {(from: Point, reach: number) => Drag | undefined} */
  drag(from, reach) {
    const waiting = this.#waiting;
    const start = this.#view.toImage(from);
    const handle = this.#handleAt(from, reach);
    const held = this.editor.inputs.find(({ key }) => key === handle?.key);
    // Outlines touch one another, so drawing comes before moving a vertex, though not a point.
    const corrects = held?.kind === "point" && !this.editor.state.drawing;
    if (waiting && waiting.kind !== "point" && !corrects && this.#view.contains(start)) {
      if (waiting.kind === "circle") return this.#sizeCircle(waiting.key, start, 0, true);
      if (waiting.vertices === 2 && !this.editor.state.drawing) return this.#rule(waiting, start);
      if (!waiting.vertices) return this.#draw(waiting, start, reach);
    }
    if (handle) return this.#moveHandle(handle, start);
    const circle = this.#rimAt(from, reach);
    if (circle) {
      const { points, radius = 0 } = this.editor.markOf(circle.key) ?? { points: [] };
      const offset = radius * this.#view.zoom - distance(from, this.#view.toScreen(points[0]));
      return this.#sizeCircle(circle.key, points[0], offset, false);
    }
    const path = this.#pathAt(from, reach * REDRAW_REACHES);
    if (!path || path.input.vertices) return undefined;
    // Near a path that is not selected, most drags are meant to pan.
    const meant = path.input === this.editor.current || path.distance <= reach;
    return meant ? this.#redraw(path.input, start, reach * REDRAW_REACHES) : undefined;
  }

  /** @type {(handle: Handle, to: Point) => void} */
  moveTo(handle, to) {
    const { key, index } = handle;
    const { editor } = this;
    const { radius } = editor.markOf(key) ?? {};
    const current = this.#waiting?.key ?? (editor.current && key);
    editor.put(key, { points: this.#points(key).with(index, to), radius }, { handle, current });
  }

  /** @param {string} key */
  #points(key) {
    return this.editor.markOf(key)?.points ?? [];
  }

  /** @type {(at: Point, reach: number) => Handle | undefined} */
  #handleAt(at, reach) {
    /** @type {(Handle & {away: number})[]} */
    const hits = [];
    for (const input of this.editor.concealed ? [] : this.editor.inputs) {
      const { key } = input;
      const onScreen = this.#view.allToScreen(this.#points(key));
      // Of two points at one place, the selected one is the one that is meant.
      const favour = input === this.editor.subject ? 1 : 0;
      for (const index of handlesOf(onScreen)) {
        const away = distance(at, onScreen[index]);
        if (away <= reach) hits.push({ key, index, away: away - favour });
      }
    }
    const [nearest] = hits.toSorted((a, b) => a.away - b.away);
    return nearest && { key: nearest.key, index: nearest.index };
  }

  /** @type {(at: Point, reach: number) => Input | undefined} */
  #rimAt(at, reach) {
    return this.editor.inputs.find(({ key }) => {
      const mark = this.editor.markOf(key);
      if (!mark?.radius || this.editor.concealed) return false;
      const away = distance(at, this.#view.toScreen(mark.points[0]));
      return Math.abs(away - mark.radius * this.#view.zoom) <= reach;
    });
  }

  /** @type {(input: Input, at: Point) => {at: number, distance: number}} */
  #nearest({ key, kind }, at) {
    return nearestOnPath(this.#view.allToScreen(this.#points(key)), kind === "outline", at);
  }

  /** The current path if it is within reach, or else the nearest. @param {Point} at */
  #pathAt(at, reach = 0) {
    const hits = (this.editor.concealed ? [] : this.editor.inputs)
      .filter(isPath)
      .map((input) => ({ input, ...this.#nearest(input, at) }))
      .filter((hit) => hit.distance <= reach)
      .toSorted((a, b) => a.distance - b.distance);
    return hits.find(({ input }) => input === this.editor.current) ?? hits.at(0);
  }

  /** @type {(move: Drag["move"], advance?: boolean) => Drag} */
  #editing(move, advance = false) {
    return { move, end: () => this.editor.commit({ advance }), cancel: () => this.editor.revert() };
  }

  /** @type {(handle: Handle, grabbed: Point) => Drag} The point never jumps to the pointer. */
  #moveHandle(handle, grabbed) {
    const [x, y] = this.#points(handle.key)[handle.index];
    return this.#editing((at) => {
      const now = this.#view.toImage(at);
      this.moveTo(handle, [x + now[0] - grabbed[0], y + now[1] - grabbed[1]]);
    });
  }

  /** @type {(key: string, centre: Point, offset: number, fresh: boolean) => Drag} */
  #sizeCircle(key, centre, offset, fresh) {
    return this.#editing((at) => {
      const onScreen = Math.max(LEAST_RADIUS, distance(at, this.#view.toScreen(centre)) + offset);
      const mark = { points: [centre], radius: onScreen / this.#view.zoom };
      this.editor.put(key, mark, { handle: { key, index: 0 } });
    }, fresh);
  }

  /** @type {(input: Input, start: Point) => Drag} */
  #rule({ key }, start) {
    return this.#editing((at) => {
      const points = [start, this.#view.toImage(at)];
      this.editor.put(key, { points }, { handle: { key, index: 1 } });
    }, true);
  }

  /** @type {(input: Input, more: Point[], last: boolean) => void} */
  #extend({ key }, more, last) {
    const points = [...(this.editor.state.drawing ? this.#points(key) : []), ...more];
    this.editor.put(key, { points }, { drawing: true, handle: { key, index: points.length - 1 } });
    this.editor.commit({ advance: last });
  }

  /** @type {(start: Point, done: (stroke: Point[]) => void) => Drag} */
  #freehand(start, done) {
    const cancel = () => {
      this.stroke = [];
      this.editor.viewer.redraw();
    };
    this.stroke = [start];
    return {
      move: (at) => {
        this.stroke.push(this.#view.confine(this.#view.toImage(at)));
        this.editor.viewer.redraw();
      },
      end: () => {
        done(simplify(this.stroke, STROKE_TOLERANCE / this.#view.zoom));
        cancel();
      },
      cancel,
    };
  }

  /** @type {(input: Input, start: Point, reach: number) => Drag} */
  #draw(input, start, reach) {
    return this.#freehand(start, (stroke) => {
      const { drawing } = this.editor.state;
      const all = this.#view.allToScreen([...(drawing ? this.#points(input.key) : []), ...stroke]);
      const closes = all.length > 3 && distance(all[0], all[all.length - 1]) < reach * 2;
      this.#extend(input, stroke, input.kind === "outline" ? closes : !drawing);
    });
  }

  /** @type {(input: Input, start: Point, reach: number) => Drag} */
  #redraw(input, start, reach) {
    return this.#freehand(start, (stroke) => {
      const { key } = input;
      const path = this.#points(key);
      const closed = input.kind === "outline";
      const [from, to] = this.#view
        .allToScreen([stroke[0], stroke[stroke.length - 1]])
        .map((end) => this.#nearest(input, end));
      // A stroke that leaves a line for good becomes its new end, on the side that it went.
      const onward = to.at === from.at ? from.at > (path.length - 1) / 2 : to.at > from.at;
      const end = closed || to.distance <= reach ? to.at : onward ? path.length : -1;
      const points = replaceStretch(path, closed, stroke, from.at, end);
      if (closed && points.length < 3) return;
      this.editor.put(key, { points }, { current: this.#waiting?.key ?? key, handle: undefined });
      this.editor.commit();
    });
  }
}
