import { getColorName } from "../draw/palette.js";
import { createElement, setText, updateProperties } from "../lib/dom.js";

/** @type {WeakMap<Element, string>} the key of each element's current DOM structure */
const structureKeys = new WeakMap();

/**
 * Shows a formula in `element`. Only its numbers are rewritten while it stays the same formula.
 * @param {HTMLElement} element @param {FormulaBlock} formula
 */
export function showFormula(element, { math, values }) {
  // `math` is trusted markup; `values` may contain user input, so they are set as text.
  if (structureKeys.get(element) !== math) element.innerHTML = math;
  structureKeys.set(element, math);
  for (const slot of element.querySelectorAll("[data-slot]")) {
    setText(slot, values[slot.getAttribute("data-slot") ?? ""] ?? "");
  }
}

/** @param {HTMLElement} element @param {Color | null | undefined} color */
function setMarkColor(element, color) {
  const style = color == null ? null : `--mark:var(--${getColorName(color)})`;
  if (style === null) element.removeAttribute("style");
  else if (style !== element.getAttribute("style")) element.setAttribute("style", style);
}

/** @type {WeakMap<Element, Values | null | undefined>} the controls that a cell's button sets */
const cellActions = new WeakMap();

/** @param {HTMLElement} element @param {TableBlock} table @param {(values: Values) => void} [onPick] */
export function showTable(element, table, onPick) {
  const { header, rows, current, large, row_headers } = table;
  // Rebuilding is slow and takes the focus from a cell, so cells are updated where possible.
  const buttons = rows.map((row) => row.map(({ sets }) => Number(Boolean(sets))).join(""));
  const structure = JSON.stringify([header, buttons, large, row_headers]);
  if (structureKeys.get(element) !== structure) element.replaceChildren(createTable(table, onPick));
  structureKeys.set(element, structure);
  const rowElements = /** @type {HTMLTableElement} */ (element.firstChild).tBodies[0].rows;
  rows.forEach((row, index) => {
    rowElements[index].classList.toggle("current", current.includes(index));
    for (const [column, cell] of row.entries()) showCell(rowElements[index].cells[column], cell);
  });
}

/**
 * Creates a table with empty cells.
 * @param {TableBlock} table @param {(values: Values) => void} [onPick]
 */
function createTable({ header, rows, large, row_headers }, onPick) {
  /** @param {Cell} cell @param {number} column */
  const createCell = ({ sets }, column) => {
    const content = createElement(sets ? "button" : "span");
    if (sets) content.onclick = () => onPick?.(cellActions.get(content) ?? {});
    return row_headers && !column
      ? createElement("th", { scope: "row" }, content)
      : createElement("td", {}, content);
  };
  const names = header.map((name) => createElement(name ? "th" : "td", {}, name));
  const rowElements = rows.map((row) => createElement("tr", {}, ...row.map(createCell)));
  const parts = [
    createElement("thead", {}, createElement("tr", {}, ...names)),
    createElement("tbody", {}, ...rowElements),
  ];
  return createElement("table", { class: large && "large" }, ...parts);
}

/** @param {HTMLTableCellElement} element @param {Cell} cell */
function showCell(element, { value, color, strong = false, sets }) {
  const content = element.children[0];
  setText(content, value);
  setMarkColor(element, color);
  element.classList.toggle("strong", strong);
  if (!sets) return;
  cellActions.set(content, sets);
  updateProperties(content, { ariaPressed: String(strong) });
}

/** @param {HTMLElement} element @param {Block} block @param {(values: Values) => void} [onPick] */
export function showBlock(element, block, onPick) {
  if (element.className !== block.kind) element.className = block.kind;
  if (block.kind === "formula") showFormula(element, block);
  else if (block.kind === "table") showTable(element, block, onPick);
  else {
    structureKeys.delete(element);
    setText(element, block.text);
    setMarkColor(element, block.color);
  }
}

/**
 * Reduces the font scale of `element` until the content fits, but not below `minScale`.
 * @param {HTMLElement} element
 */
export function shrinkToFit(element, minScale = 0.62) {
  const scale = Number(element.style.getPropertyValue("--fit") || 1);
  const fitRatio = Math.min(
    element.clientWidth / element.scrollWidth,
    element.clientHeight / (element.scrollHeight - 2),
  );
  // The scale only decreases: a font size that changed on every step would be hard to read.
  if (fitRatio < 0.999 && scale > minScale) {
    element.style.setProperty(
      "--fit",
      String(Math.max(minScale, scale * Math.min(fitRatio, 0.97))),
    );
    shrinkToFit(element, minScale);
  }
}
