// Typed coordinates for every handle, so that a start, centroid or query can be given exactly.

import { createElement, getElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { createNumberField } from "./number_field.js";

/** @typedef {import("./editor.js").Editor} Editor */
/** @typedef {import("./presentation.js").PresentedFrame} PresentedFrame */
/** @typedef {{handle: HandleLayer, axisLabels: string[]}} PlacedHandle */

/**
 * The handles of a frame, each once, with the labels of the axes along which they move; "" stands
 * for a locked axis.
 * @param {Scene} scene @param {Frame} frame @returns {PlacedHandle[]}
 */
export function listHandles(scene, frame) {
  /** @type {Map<string, PlacedHandle>} */
  const handles = new Map();
  for (const [name, panel] of Object.entries(scene.panels)) {
    if (!("x" in panel)) continue;
    for (const handle of [...panel.layers, ...(frame.layers[name] ?? [])]) {
      if (handle.kind !== "handle") continue;
      const axisLabels = [panel.x, panel.y].map(({ label }, axis) =>
        handle.locked_axis === axis || handle.sets?.[axis] === null ? "" : label || "xy"[axis],
      );
      const key = `${handle.name} ${handle.sets}`;
      if (!handles.has(key)) handles.set(key, { handle, axisLabels });
    }
  }
  return [...handles.values()];
}

/** @param {Editor} editor @param {import("../lib/signal.js").Signal<PresentedFrame>} presented */
export function mountPositions(editor, presented) {
  const section = getElement("positions");
  /** @type {ReturnType<typeof createRow>[]} */
  let rows = [];
  let layoutKey = "";
  presented.on(({ scene, frame }) => {
    const handles = listHandles(scene, frame);
    const key = JSON.stringify(
      handles.map(({ handle, axisLabels }) => [handle.name, handle.title, handle.sets, axisLabels]),
    );
    if (key !== layoutKey) {
      layoutKey = key;
      rows = handles.map((handle) => createRow(editor, handle));
      getElement("position-fields").replaceChildren(...rows.map(({ element }) => element));
      section.hidden = !rows.length;
    }
    // A frame of an earlier state would overwrite a coordinate that was just typed.
    if (!editor.player.client.isCurrent && !editor.dragging) return;
    for (const [index, row] of rows.entries()) row.show(handles[index].handle.xy, section.open);
  });
  section.addEventListener("toggle", () => editor.player.redraw());
  editor.lessonChanged.on(() => {
    layoutKey = "";
    section.hidden = true;
  });
}

/** @param {Editor} editor @param {PlacedHandle} placed */
function createRow(editor, { handle: { name, title, sets }, axisLabels }) {
  /** @type {Pair} */
  let xy = [0, 0];
  const isPair = axisLabels.every(Boolean);
  const fields = axisLabels.map((axisLabel, axis) => {
    if (!axisLabel) return null;
    const control = editor.outline.controls.find((control) => control.name === sets?.[axis]);
    const bounds = { min: control?.min, max: control?.max, integer: control?.type === "integer" };
    const label = isPair ? t("page.field.coordinate", { title, axisLabel }) : title;
    return createNumberField(label, bounds, (value) => {
      xy = /** @type {Pair} */ (xy.with(axis, value));
      if (sets) editor.setAxisControls(sets, xy);
      else editor.moveModel(name, xy);
    });
  });
  const cells = fields.flatMap((field, axis) => {
    if (!field) return [];
    return isPair
      ? createElement("label", {}, createElement("span", {}, axisLabels[axis]), field.element)
      : field.element;
  });
  return {
    element: createElement(
      "div",
      { class: isPair ? "pair" : "slider" },
      createElement("span", {}, title),
      ...cells,
    ),
    /** @param {Numbers} coordinates @param {boolean} visible */
    show(coordinates, visible) {
      xy = [coordinates[0], coordinates[1]];
      if (visible) for (const [axis, field] of fields.entries()) field?.show(xy[axis]);
    },
  };
}
