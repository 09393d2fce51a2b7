import { createElement, getElement } from "../lib/dom.js";
import { showNotice } from "../lib/notice.js";
import { copyText, downloadFile } from "../lib/output.js";
import { hasText, t } from "../lib/text.js";
import { ACCEPTED_FILE_TYPES } from "../user_data/file_type.js";

/** Returns the handler of each menu item, by `data-action`. @param {Shell} shell */
function createActions({ editor, player, panelGrid }) {
  /** @param {ExportKind} kind */
  const requestExport = (kind) =>
    player.client.requestExport(kind, player.tick, getElement("export-track").value || undefined);

  /** @type {Record<string, (kind: ExportKind) => Promise<unknown>>} */
  const actions = {
    png: async () =>
      downloadFile(
        `${editor.outline.slug}.png`,
        await (await import("./screenshot.js")).capturePng(panelGrid),
      ),
    video: async () => {
      const { slug } = editor.outline;
      showNotice(t("export.recording"), true);
      const video = await (await import("./video.js")).recordVideo(panelGrid, player);
      showNotice("");
      downloadFile(`${slug}.${video.type.includes("mp4") ? "mp4" : "webm"}`, video);
    },
    save: async () => (await import("./experiment.js")).saveExperiment(editor),
    open: async () => getElement("export-open").click(),
    file: async (kind) => {
      const { name, type, text } = await requestExport(kind);
      downloadFile(name, new Blob([text], { type }));
    },
    code: async (kind) => {
      const { name, type, text } = await requestExport(kind);
      if (copyText(text)) showNotice(t("export.copied"));
      // Copying needs transient user activation, which can expire during a slow export.
      else downloadFile(name, new Blob([text], { type }));
    },
  };

  return actions;
}

/** @param {string} name */
const getRunLabel = (name) => (hasText(`export.runs.${name}`) ? t(`export.runs.${name}`) : name);

/** @param {Shell} shell */
export function mountExport(shell) {
  const { player } = shell;
  const menu = getElement("export-menu");
  const trackMenu = getElement("export-track");
  const actions = createActions(shell);
  for (const button of menu.querySelectorAll("[data-action]")) {
    button.onclick = () => {
      menu.hidePopover();
      const { action, what: kind } = button.dataset;
      actions[action](kind).catch((error) => showNotice(error.message));
    };
  }

  menu.addEventListener("beforetoggle", () => {
    const tracks = player.client.scene?.tracks ?? [];
    const selectedTrack = trackMenu.value;
    trackMenu.replaceChildren(
      ...tracks.map((name) => createElement("option", { value: name }, getRunLabel(name))),
    );
    if (tracks.includes(selectedTrack)) trackMenu.value = selectedTrack;
    trackMenu.parentElement.hidden = tracks.length < 2;
    for (const button of menu.querySelectorAll("[data-needs=run]"))
      button.disabled = !tracks.length;
    menu.querySelector("[data-what=working]").disabled = !player.frame?.working;
  });

  const fileInput = getElement("export-open");
  fileInput.accept = ACCEPTED_FILE_TYPES;
  fileInput.onchange = async () => {
    const [file] = fileInput.files;
    fileInput.value = "";
    if (file) (await import("../user_data/import_flow.js")).openFile(shell, file);
  };

  /** @type {import("./pin.js").PinnedRun | undefined} */
  let pinnedRun;
  getElement("pin").onclick = async () => {
    // Read before the import, during which a control can change.
    const run = { state: shell.editor.state, position: shell.player.displayedPosition };
    const { PinnedRun } = await import("./pin.js");
    pinnedRun ??= new PinnedRun(shell);
    pinnedRun.toggle(run);
  };
}
