// The dialog shared by all steps of the table import.

import { createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";

const dialog = createElement("dialog", { id: "table-dialog", "aria-labelledby": "table-title" });
document.body.append(dialog);

export const closeDialog = () => dialog.close();

/** @param {string} key @param {() => unknown} onclick @param {Values} [attributes] */
export const createButton = (key, onclick, attributes = {}) =>
  createElement("button", { type: "button", onclick, ...attributes }, t(`own_data.${key}`));

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString(document.documentElement.lang);

/**
 * Replaces the dialog's content. Returns a predicate: whether this step is still displayed.
 * @param {object} step
 * @param {"start" | "columns" | "sheet"} step.kind
 * @param {string} step.title
 * @param {Node[]} [step.tools] beside the title
 * @param {Node[]} step.body
 * @param {Node[]} [step.footer]
 */
export function showStep({ kind, title, tools = [], body, footer = [] }) {
  const heading = createElement("h2", { id: "table-title", tabindex: -1 }, title);
  const closeButton = createElement(
    "button",
    { class: "round", "aria-label": t("page.close"), onclick: closeDialog },
    "✕",
  );
  dialog.dataset.step = kind;
  dialog.className = kind === "sheet" ? "" : "takes-paste";
  dialog.replaceChildren(
    createElement(
      "header",
      {},
      heading,
      createElement("div", { class: "tools" }, ...tools),
      closeButton,
    ),
    createElement("div", { class: "body" }, ...body),
    createElement("footer", {}, ...footer),
  );
  if (!dialog.open) dialog.showModal();
  /** @type {HTMLElement} */ (dialog.querySelector("[autofocus]") ?? heading).focus();
  return () => dialog.open && heading.isConnected;
}
