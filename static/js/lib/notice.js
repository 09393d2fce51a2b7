import { getElement } from "./dom.js";

let timer = 0;

/**
 * Shows a notice, or clears it if `text` is "". It times out unless `persistent`.
 * @param {string} text
 */
export function showNotice(text, persistent = false) {
  const notice = getElement("notice");
  clearTimeout(timer);
  notice.textContent = text;
  if (!persistent)
    timer = window.setTimeout(() => notice.replaceChildren(), 4000 + 50 * text.length);
}
