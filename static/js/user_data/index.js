// Import entry points: the header button, file drop and paste. The dialogs load on demand.

import { getElement } from "../lib/dom.js";
import { isExperiment } from "./file_type.js";

const loadImportFlow = () => import("./import_flow.js");

/** @param {Shell} shell */
export function mountUserData(shell) {
  const hint = getElement("drop-hint");

  getElement("own-data").onclick = async () => (await loadImportFlow()).openTable(shell);

  let timer = 0;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    hint.togglePopover(true);
    // dragleave fires at every element boundary, so detect the end of the drag by a timeout.
    clearTimeout(timer);
    timer = window.setTimeout(() => hint.togglePopover(false), 400);
  });

  addEventListener("drop", async (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    hint.togglePopover(false);
    (await loadImportFlow()).openFile(shell, file);
  });

  addEventListener("paste", async (event) => {
    const target = event.target instanceof Element ? event.target : document.body;
    const ignoredTargets = "input[type=text], input:not([type]), dialog:not(.takes-paste)";
    if (event.defaultPrevented || target.closest(ignoredTargets)) return;
    // A spreadsheet also puts an image on the clipboard, so prefer the text.
    const text = event.clipboardData?.getData("text/plain") ?? "";
    const isDocument = text.trim().includes("\n") || isExperiment(text);
    const file = isDocument ? new Blob([text]) : event.clipboardData?.files[0];
    if (!file) return;
    event.preventDefault();
    (await loadImportFlow()).openFile(shell, file);
  });
}
