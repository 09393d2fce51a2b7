import { createElement, setText } from "../lib/dom.js";
import { showBlock, shrinkToFit } from "./blocks.js";

/** A panel of formulas, tables and sentences. */
export class CardPanel {
  title = createElement("h2");
  body = createElement("div", { class: "card", tabindex: 0 });

  /** @param {string} name @param {Card} card @param {import("../lesson/editor.js").Editor} editor */
  constructor(name, card, editor) {
    this.card = card;
    this.editor = editor;
    const header = createElement("header", {}, this.title);
    this.element = createElement(
      "section",
      { class: "panel", "data-panel": name },
      header,
      this.body,
    );
  }

  /** @param {Card} card @param {Block[]} frameBlocks */
  show(card, frameBlocks) {
    const { body } = this;
    if (card.title !== this.card.title) body.style.removeProperty("--fit");
    this.card = card;
    setText(this.title, card.title);
    const blocks = [...card.layers, ...frameBlocks];
    while (body.children.length > blocks.length) body.lastChild?.remove();
    blocks.forEach((block, i) => {
      const element = body.children[i] ?? body.appendChild(createElement("div"));
      showBlock(/** @type {HTMLElement} */ (element), block, (sets) =>
        this.editor.setControls(sets),
      );
    });
  }

  fitText() {
    shrinkToFit(this.body, 0.75);
  }

  restyle() {
    this.body.style.removeProperty("--fit");
    this.fitText();
  }

  remove() {
    this.element.remove();
  }
}
