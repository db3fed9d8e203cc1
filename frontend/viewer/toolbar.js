/** @import {Viewer} from "./viewer.js" */
import { button, html, svg } from "./dom.js";

/**
 * @typedef {object} Control
 * @property {string} label
 * @property {string[]} keys
 * @property {() => void} run
 * @property {string} [icon] A path in a box of 20 by 20. A control without one is only a key.
 * @property {() => boolean} [on] For a control that toggles.
 */

/** @type {(viewer: Viewer) => Control[]} */
function controlsOf(viewer) {
  const turn = (/** @type {number} */ degrees) => () =>
    viewer.move((view) => {
      view.rotation = (view.rotation + degrees) % 360;
    }, viewer.fitted);
  const toggle = (/** @type {"windowing" | "magnifying"} */ name) => ({
    on: () => viewer[name],
    run() {
      viewer[name] = !viewer[name];
      viewer.repaint();
    },
  });
  const toneToggle = (/** @type {"inverted" | "local"} */ name) => ({
    on: () => Boolean(viewer.tone?.[name]),
    run: () => viewer.retone((tone) => tone.with({ [name]: !tone[name] })),
  });
  const lens = "M14 8.5a5.5 5.5 0 1 1-11 0a5.5 5.5 0 1 1 11 0M12.5 12.5L17 17M6 8.5h5";
  const disc = "M17 10a7 7 0 1 1-14 0a7 7 0 1 1 14 0";
  return [
    { label: "Zoom in", keys: ["+", "="], icon: `${lens}M8.5 6v5`, run: () => viewer.zoomBy(1.5) },
    { label: "Zoom out", keys: ["-"], icon: lens, run: () => viewer.zoomBy(1 / 1.5) },
    {
      label: "Fit the film",
      keys: ["F"],
      icon: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
      run: () => viewer.fit(),
    },
    {
      label: "Actual pixels",
      keys: ["1"],
      icon: "M3 7l2.5-2v10M13.5 7L16 5v10M10 8v.1M10 12.5v.1",
      run: () => viewer.move((view) => view.zoomTo(1 / devicePixelRatio, viewer.pointer)),
    },
    {
      label: "Magnifier",
      keys: ["M"],
      icon: "M3 3h14v14H3zM10 5.5v3M10 11.5v3M5.5 10h3M11.5 10h3",
      ...toggle("magnifying"),
    },
    {
      label: "Drag to set window and level",
      keys: ["W"],
      icon:
        "M13 10a3 3 0 1 1-6 0a3 3 0 1 1 6 0M10 2v2M10 16v2M2 10h2M16 10h2" +
        "M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4M14.3 5.7l1.4-1.4",
      ...toggle("windowing"),
    },
    {
      label: "Invert",
      keys: ["I"],
      icon: `${disc}M10 3v14M11.5 3.5v13M13 4v12M14.5 5v10M16 7v6`,
      ...toneToggle("inverted"),
    },
    {
      label: "Local contrast",
      keys: ["C"],
      icon: "M3 16v-3M6.5 16V8M10 16V4M13.5 16V9M17 16v-4",
      ...toneToggle("local"),
    },
    {
      label: "Rotate",
      keys: ["R"],
      icon: "M16.5 11a6.5 6.5 0 1 1-1.6-5.3L17 8M17 3.5V8h-4.5",
      run: turn(90),
    },
    { label: "Turn 5° anticlockwise", keys: ["["], run: turn(-5) },
    { label: "Turn 5° clockwise", keys: ["]"], run: turn(5) },
    {
      label: "Flip",
      keys: ["H"],
      icon: "M10 2v16M7 5v10H2zM13 5v10h5z",
      on: () => viewer.view.flipped,
      run: () => viewer.move((view) => view.flip(), viewer.fitted),
    },
    {
      label: "Reset the display",
      keys: ["0"],
      icon: "M3 9.5L10 3l7 6.5M5 8v9h10V8",
      run: () => viewer.reset(),
    },
    {
      label: "Shortcuts",
      keys: ["?"],
      icon: "M6.5 7a3.5 3.5 0 1 1 5 3.2c-1 .5-1.5 1-1.5 2.3M10 16v.1",
      run: () => viewer.shortcuts.showHelp(),
    },
  ];
}

/** The display's buttons and keys. None of them changes a coordinate. @param {Viewer} viewer */
export function toolbar(viewer) {
  const controls = controlsOf(viewer);
  viewer.shortcuts.add("Display", [
    { keys: [], shown: "Wheel, pinch", label: "Zoom at the pointer" },
    { keys: [], shown: "Drag", label: "Pan (with Shift or the middle button while drawing)" },
    { keys: [], shown: "Right drag", label: "Window and level" },
    ...controls,
  ]);
  const bar = html("div", { class: "viewer-toolbar", role: "group", "aria-label": "Display" });
  for (const { label, keys, run, icon, on } of controls) {
    if (!icon) continue;
    const picture = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": true });
    picture.append(svg("path", { d: icon }));
    const element = button({ title: `${label} (${keys[0]})`, "aria-label": label }, run, picture);
    if (on) viewer.addEventListener("paint", () => reflect(element, on()));
    bar.append(element);
  }
  viewer.keepFocus(bar);
  return bar;
}

/** @type {(element: HTMLElement, pressed: boolean) => void} */
function reflect(element, pressed) {
  if (element.ariaPressed !== String(pressed)) element.ariaPressed = String(pressed);
}
