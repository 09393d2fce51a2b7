import { createElement } from "../lib/dom.js";
import { formatNumber, t } from "../lib/text.js";
import { consumeArrowKey } from "./drag.js";
import { findRowsNear, rotateView, showRing } from "./gestures.js";

/**
 * A focusable element for keyboard editing: it selects, moves, adds and erases rows, or rotates a
 * 3-D view.
 */
export class KeyboardCursor {
  element = createElement("div", { class: "cursor", tabindex: 0, role: "application" });
  /** @type {number | null} */
  #rowId = null;
  /** @type {Pair | null} */
  #position = null;

  /** @param {import("./plot.js").PlotPanel} panel */
  constructor(panel) {
    this.panel = panel;
    this.element.onfocus = () => this.#moveSelection(0);
    this.element.onblur = () => showRing(panel, null);
    this.element.onkeydown = (event) => this.#handleKey(event);
  }

  /** @param {Plot} plot */
  update({ title, editing, z }) {
    this.element.hidden = !editing && !z;
    this.element.ariaLabel = t(z ? "page.cursor.space" : "page.cursor.rows", { title });
  }

  /** Moves the selection by `offset` rows, in x order. @param {number} offset */
  #moveSelection(offset) {
    const { panel } = this;
    if (!panel.plot.editing) return;
    const { width, height } = panel.view;
    const allRows = findRowsNear(panel, [0, 0], Number.POSITIVE_INFINITY);
    const rows = allRows.filter(({ pixel }) => panel.view.containsPixel(pixel[0], pixel[1]));
    rows.sort((a, b) => a.pixel[0] - b.pixel[0] || a.id - b.id);
    const currentIndex = rows.findIndex(({ id }) => id === this.#rowId);
    const row =
      rows[
        currentIndex < 0 ? rows.length >> 1 : (currentIndex + offset + rows.length) % rows.length
      ];
    this.#rowId = row?.id ?? null;
    this.#showAt(row?.pixel ?? [width / 2, height / 2]);
    if (row) panel.pickRow(row.id, offset !== 0);
  }

  /** @param {number[]} pixel */
  #showAt(pixel) {
    this.#position = this.panel.unprojectPixel(pixel);
    showRing(this.panel, pixel, "accent", 11);
    const [x, y] = this.#position.map(formatNumber);
    dispatchEvent(new CustomEvent("announce", { detail: t("page.cursor.at", { x, y }) }));
    return this.#position;
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const { panel } = this;
    const { editor, plot } = panel;
    const offset = consumeArrowKey(event);
    if (offset && plot.z) return rotateView(panel, panel.angles, [2 * offset[0], 2 * offset[1]]);
    if (!plot.editing || !this.#position) return;
    const [x, y] = panel.view.project(this.#position);
    if (offset) {
      const to = this.#showAt([x + offset[0], y + offset[1]]);
      if (this.#rowId !== null) editor.moveRow(this.#rowId, plot.editing, to);
    } else if (event.key === "," || event.key === ".")
      this.#moveSelection(event.key === "," ? -1 : 1);
    else if (event.key === "Enter")
      this.#rowId = editor.addRow(plot.editing, this.#showAt([x + 12, y]));
    else if (["Delete", "Backspace"].includes(event.key) && this.#rowId !== null) {
      editor.eraseRows([this.#rowId]);
      this.#rowId = null;
    }
  }
}
