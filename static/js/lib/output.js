import { createElement } from "./dom.js";

/**
 * Copies `text` by execCommand: navigator.clipboard is unavailable on plain http.
 * @param {string} text
 */
export function copyText(text) {
  /** @param {ClipboardEvent} event */
  const writeClipboard = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", writeClipboard);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", writeClipboard);
  return copied;
}

/** @param {string} name @param {Blob} blob */
export function downloadFile(name, blob) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
