import { clamp } from "../lib/dom.js";
import { getCssColor, getLabelFont, getMarkScale } from "./palette.js";

/**
 * @typedef {{x: number, y: number, text: string, color: Color,
 *   gap?: number, centered?: boolean, weight?: number}} Label
 * @typedef {Pick<Label, "x" | "y" | "text" | "color" | "weight"> & {scale: number}} PlacedLabel
 *   x and y are its center; `scale` is below 1 for a label that would be wider than the plot
 */

/** Candidate offsets from the anchor, in order of preference. */
const ANCHOR_OFFSETS = [
  [1, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
  [0, -2],
  [0, 2],
  [1, -3],
  [1, 3],
  [-1, -3],
  [-1, 3],
];

/**
 * Positions each label inside the plot, without overlapping earlier labels or the anchors.
 * @param {CanvasContext} context @param {Label[]} labels
 * @param {{width: number, height: number}} area @returns {PlacedLabel[]}
 */
export function placeLabels(context, labels, { width, height }) {
  const labelHeight = 17 * getMarkScale();
  const occupiedBoxes = labels.map(({ x, y, gap = 0 }) => [x, y, gap * 1.2, gap * 1.2]);
  return labels.map(({ x, y, text, color, gap = 0, centered, weight }) => {
    setFont(context, getLabelFont(weight));
    const fullWidth = context.measureText(text).width + 6;
    const labelWidth = Math.min(fullWidth, width);
    const boxes = (centered ? [[0, 0]] : ANCHOR_OFFSETS).map(([dx, dy]) => [
      clamp(x + dx * (labelWidth / 2 + gap * 0.7), labelWidth / 2, width - labelWidth / 2),
      clamp(
        y + (dy * labelHeight) / 2 + Math.sign(dy) * gap * 0.7,
        labelHeight / 2,
        height - labelHeight / 2,
      ),
      labelWidth,
      labelHeight,
    ]);
    const box =
      boxes.find((box) => !occupiedBoxes.some((other) => isOverlapping(box, other))) ?? boxes[0];
    occupiedBoxes.push(box);
    const style = {
      color: color === "faint" ? "muted" : color,
      weight,
      scale: labelWidth / fullWidth,
    };
    return { x: box[0], y: box[1], text, ...style };
  });
}

/** @param {CanvasContext | CanvasRenderingContext2D} context @param {PlacedLabel[]} labels */
export function drawLabels(context, labels) {
  if (!labels.length) return;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  context.strokeStyle = getCssColor("panel");
  context.lineWidth = 4;
  context.globalAlpha = 1;
  context.setLineDash([]);
  for (const { x, y, text, color, weight, scale } of labels) {
    setFont(context, getLabelFont(weight, scale));
    context.strokeText(text, x, y);
    context.fillStyle = getCssColor(color);
    context.fillText(text, x, y);
  }
}

/** @type {Map<string, string>} each font string as normalized by the canvas */
const normalizedFonts = new Map();

/** Setting a font is slow even when it is already set. @param {CanvasContext | CanvasRenderingContext2D} context @param {string} font */
function setFont(context, font) {
  if (context.font === normalizedFonts.get(font)) return;
  context.font = font;
  normalizedFonts.set(font, context.font);
}

/** @param {number[]} a center and size @param {number[]} b */
const isOverlapping = (a, b) =>
  2 * Math.abs(a[0] - b[0]) < a[2] + b[2] - 1 && 2 * Math.abs(a[1] - b[1]) < a[3] + b[3] - 1;
