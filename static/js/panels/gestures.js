import { clamp, createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { startDrag } from "./drag.js";
import "./slider_touch.js";
import { watchTouches } from "./touch.js";

/** @typedef {import("./plot.js").PlotPanel} PlotPanel */
/** @typedef {{id: number, pixel: number[], color: Color}} Row */

const BRUSH_GAP = 16; // pixels between the points of a stroke
const TOUCH_RADIUS = 16; // pixels
const HINT_MS = 3000;

let remainingSwipeHints = 3;

/**
 * Returns the drawn rows within `radius` of a pixel, nearest first.
 * @param {PlotPanel} panel @param {number[]} pixel @param {number} radius
 */
export function findRowsNear(panel, [x, y], radius) {
  /** @type {(Row & {distance: number})[]} */
  const matches = [];
  for (const { xy, ids, groups, color } of panel.rowLayers) {
    const pixels = panel.view.project(xy);
    ids?.forEach((id, i) => {
      const pixel = [pixels[2 * i], pixels[2 * i + 1]];
      const distance = Math.hypot(pixel[0] - x, pixel[1] - y);
      if (distance <= radius) matches.push({ id, pixel, distance, color: groups?.[i] ?? color });
    });
  }
  return matches.sort((a, b) => a.distance - b.distance);
}

/**
 * Shows a ring at `pixel` without waiting for the server; null hides it.
 * @param {PlotPanel} panel @param {number[] | null} pixel @param {Color} [color]
 */
export function showRing(panel, pixel, color = "ink", size = 9) {
  const xy = Float64Array.from(pixel ? panel.unprojectPixel(pixel) : []);
  const ring = { xy, color, size, hollow: true, width: 2, groups: null, shape: null, ids: null };
  panel.pointerLayers = pixel ? [{ kind: "points", ...ring }] : [];
  panel.requestPaint();
}

/**
 * Returns the handler for each pointer position of a drag from `start`, or null.
 * @param {PlotPanel} panel @param {number[]} start @param {number} radius
 * @returns {((pixel: number[]) => void) | null}
 */
function createGesture(panel, start, radius) {
  const { angles, editor, plot } = panel;
  const { editing, tap } = plot;
  if (plot.z) return ([x, y]) => rotateView(panel, angles, [x - start[0], y - start[1]]);
  if (!panel.view.containsPixel(start[0], start[1])) return null;
  if (editor.tool === "place" && plot.place) {
    return (pixel) => pixel === start && panel.handles.placeNextHandle(pixel);
  }
  if (editing && editor.tool === "add") return createBrushGesture(panel, editing);
  if (editing && editor.tool === "erase") {
    return (pixel) => {
      editor.eraseRows(findRowsNear(panel, pixel, radius + 4).map((row) => row.id));
      showRing(panel, pixel, "bad", radius + 4);
    };
  }
  const [row] = editing ? findRowsNear(panel, start, radius) : [];
  if (editing && row) {
    return (pixel) => {
      if (pixel === start) return;
      const to = pixel.map((coordinate, axis) => coordinate + row.pixel[axis] - start[axis]);
      editor.moveRow(row.id, editing, panel.unprojectPixel(to));
      showRing(panel, to, row.color);
    };
  }
  return tap && ((pixel) => editor.setAxisControls(tap, panel.unprojectPixel(pixel)));
}

/** @param {PlotPanel} panel @param {Editing} editing @returns {(pixel: number[]) => void} */
function createBrushGesture(panel, editing) {
  let lastPixel = [-BRUSH_GAP, -BRUSH_GAP];
  return (pixel) => {
    const distance = Math.hypot(pixel[0] - lastPixel[0], pixel[1] - lastPixel[1]);
    if (distance < BRUSH_GAP || !panel.view.containsPixel(pixel[0], pixel[1])) return;
    lastPixel = pixel;
    panel.editor.addRow(editing, panel.unprojectPixel(pixel));
    showRing(panel, pixel);
  };
}

/**
 * Rotates a 3-D view.
 * @param {PlotPanel} panel @param {Pair} startAngles @param {number[]} offset pixels
 */
export function rotateView(panel, startAngles, offset) {
  const elevation = clamp(startAngles[1] + offset[1] / 160, 0.05, 1.45);
  if (offset[0] || offset[1])
    panel.changeViewport({ angles: [startAngles[0] + offset[0] / 120, elevation] });
}

/** @param {Event} event @param {string} selector */
const isInside = (event, selector) =>
  Boolean(/** @type {Element} */ (event.target).closest(selector));

/** Returns the gesture that a tap performs, or null. @param {PlotPanel} panel @param {PointerEvent} down */
function getTapGesture(panel, down) {
  const { editor, plot } = panel;
  const start = panel.getPointerPixel(down);
  if (plot.z || !panel.view.containsPixel(start[0], start[1])) return null;
  const usesTool = editor.tool === "place" ? plot.place : editor.tool !== "move" && plot.editing;
  if (usesTool) return createGesture(panel, start, TOUCH_RADIUS);
  // A negative radius matches no row: a tap sets the plot's controls even among dense points.
  return isInside(down, ".handle") ? null : createGesture(panel, start, -1);
}

/** @param {PlotPanel} panel @param {PointerEvent} down */
function showTouchHint(panel, down) {
  const key = getTapGesture(panel, down) ? "classroom.touch.tap" : "classroom.touch.hold";
  const hint = createElement("p", { class: "touch-hint" }, t(key));
  document.querySelector(".touch-hint")?.remove();
  panel.body.append(hint);
  setTimeout(() => hint.remove(), HINT_MS);
}

/** A swipe scrolls the page, a tap sets or uses the tool, and a long press drags. @param {PlotPanel} panel */
function watchTouchGestures(panel) {
  const { editor } = panel;
  /** @param {PointerEvent} down */
  const isDraggable = (down) =>
    isInside(down, "button")
      ? isInside(down, ".handle")
      : Boolean(createGesture(panel, panel.getPointerPixel(down), TOUCH_RADIUS));
  watchTouches(panel.body, {
    isDraggable,
    onSwipe: (down) => remainingSwipeHints-- > 0 && showTouchHint(panel, down),
    onLongPress(down, active) {
      remainingSwipeHints = 0;
      const [x, y] = panel.getPointerPixel(down);
      panel.body.querySelector(".touch-ring")?.remove();
      const style = `left:${x}px;top:${y}px`;
      if (active) panel.handles.element.append(createElement("i", { class: "touch-ring", style }));
    },
    onTap(down) {
      if (isInside(down, ".unzoom")) return;
      const pixel = panel.getPointerPixel(down);
      const gesture = getTapGesture(panel, down);
      if (gesture) {
        editor.beginDrag();
        gesture(pixel);
        showRing(panel, null);
        return editor.endDrag();
      }
      const [row] = panel.plot.z ? [] : findRowsNear(panel, pixel, TOUCH_RADIUS);
      if (row) panel.pickRow(row.id, true);
      if (isDraggable(down)) showTouchHint(panel, down);
    },
  });
}

/** @param {PlotPanel} panel */
export function watchPointer(panel) {
  const { body, editor } = panel;
  let isDragging = false;
  /** @param {PointerEvent} event */
  const handlePointerDown = (event) => {
    if (event.button || isDragging || isInside(event, "button")) return;
    const start = panel.getPointerPixel(event);
    const gesture = createGesture(panel, start, event.pointerType === "touch" ? TOUCH_RADIUS : 9);
    if (!gesture) return;
    const isEdit = !panel.plot.z;
    isDragging = true;
    if (isEdit) editor.beginDrag();
    gesture(start);
    const endGesture = () => {
      isDragging = false;
      showRing(panel, null);
      if (isEdit) editor.endDrag();
    };
    startDrag(event, (next) => gesture(panel.getPointerPixel(next)), endGesture);
  };
  watchTouchGestures(panel);
  body.addEventListener("pointerdown", handlePointerDown, true);
  // A drag must not scroll the page. `pointermove`, which starts it, precedes `touchmove`.
  /** @param {TouchEvent} event */
  const preventScroll = (event) => {
    if ((isDragging || editor.dragging) && event.cancelable) event.preventDefault();
  };
  body.addEventListener("touchmove", preventScroll, { passive: false });
  body.addEventListener("dblclick", () => panel.zoomTo(null));
  body.addEventListener("pointermove", (event) => {
    if (editor.dragging || event.buttons || panel.plot.z) return;
    const [row] = findRowsNear(panel, panel.getPointerPixel(event), 9);
    body.classList.toggle("over-row", Boolean(row));
    if (!row) return;
    panel.axes.setHoverPoints(panel.rowLayers[0].xy);
    panel.pickRow(row.id, false);
  });
}
