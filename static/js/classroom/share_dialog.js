// Components shared by the share and room dialogs.

import { USER_TABLE_SOURCE } from "../lesson/table_store.js";
import { createElement, getElement, ROOT_URL } from "../lib/dom.js";
import { copyText } from "../lib/output.js";
import { t } from "../lib/text.js";

const LOOPBACK_HOST = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

/**
 * Whether a state refers to a table that is stored only in this browser.
 * @param {LessonState} state
 */
export const isLocalTableRequired = ({ source, options }) =>
  source === USER_TABLE_SOURCE && !options.table;

/**
 * Shows a modal dialog, which is removed from the DOM on close.
 * @param {string} id @param {string} title @param {Node[]} content
 */
export function showDialog(id, title, ...content) {
  getElement(id)?.remove();
  const closeButton = createElement("button", { class: "round", "aria-label": t("page.close") });
  closeButton.append(getElement("close-answer").firstElementChild.cloneNode(true));
  const header = createElement(
    "header",
    {},
    createElement("h2", { id: `${id}-title` }, title),
    closeButton,
  );
  const attributes = { id, class: "handout", closedby: "any", "aria-labelledby": `${id}-title` };
  const dialog = createElement("dialog", attributes, header, ...content);
  closeButton.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {() => string} getText @param {string} [label] */
export function createCopyButton(getText, label = t("classroom.copy")) {
  const button = createElement("button", { class: "chief", "aria-live": "polite" }, label);
  button.onclick = () => {
    if (!copyText(getText())) return;
    button.textContent = t("classroom.copied");
    setTimeout(() => button.replaceChildren(label), 1500);
  };
  return button;
}

/**
 * Calls `onSelect` with the server's root URL on the LAN, and again when another network is
 * selected. The returned element holds the selector, or a warning if the server is unreachable from
 * the LAN.
 * @param {(root: URL) => void} onSelect
 */
export function createNetworkSelector(onSelect) {
  const element = createElement("div", { class: "reach" });
  /** @param {{network: string, url: string}[]} addresses */
  const showAddresses = (addresses) => {
    const options = addresses.map(({ network, url }) =>
      createElement("option", { value: url }, `${network}: ${url}`),
    );
    const menu = createElement(
      "select",
      { onchange: () => onSelect(new URL(menu.value)) },
      ...options,
    );
    if (options.length > 1)
      element.append(createElement("label", {}, t("classroom.network"), " ", menu));
    if (!options.length) {
      const command = createElement("code", {}, "fitscope --host 0.0.0.0");
      element.append(createElement("p", { class: "warning" }, t("classroom.only_here"), command));
    }
    onSelect(options.length ? new URL(menu.value) : ROOT_URL);
  };
  if (LOOPBACK_HOST.test(location.hostname)) {
    fetch(new URL("share/addresses", ROOT_URL))
      .then((response) => response.json())
      .then(showAddresses, () => showAddresses([]));
  } else onSelect(ROOT_URL);
  return element;
}

/**
 * Shows the QR code of `link` in `container`.
 * @param {HTMLElement} container @param {string} link @param {string} alt
 */
export async function showQr(container, link, alt) {
  container.dataset.link = link;
  const svg = await fetch(new URL("share/qr", ROOT_URL), { method: "POST", body: link })
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);
  if (container.dataset.link !== link) return;
  const src = svg && `data:image/svg+xml,${encodeURIComponent(svg)}`;
  container.replaceChildren(src ? createElement("img", { src, alt }) : t("classroom.offline"));
}
