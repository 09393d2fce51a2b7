import { encodeFragment } from "../lesson/link.js";
import { createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import {
  createCopyButton,
  createNetworkSelector,
  isLocalTableRequired,
  showDialog,
  showQr,
} from "./share_dialog.js";

const MAX_FRAGMENT_LENGTH = 8000; // email and course pages truncate longer URLs
const MAX_QR_LENGTH = 1500; // as in app/web/share.py
const EMBED_HEIGHT = 760; // pixels
const EMBED_PARTS = ["transport", "narration", "question", "presets", "data", "elements"];

/** @param {string} key */
const translate = (key) => t(`classroom.share.${key}`);

/** @param {Shell["editor"]} editor */
export async function openShare(editor) {
  const { state, player } = editor;
  if (isLocalTableRequired(state)) return offerFile(editor, translate("own_table"));
  const fragment = await encodeFragment({ state, at: player.position });
  if (fragment.length > MAX_FRAGMENT_LENGTH) return offerFile(editor, translate("too_large"));

  const link = createElement("input", { readonly: "", "aria-label": translate("link") });
  link.onfocus = () => link.select();
  const copyButton = createCopyButton(() => link.value);
  const qr = createElement("div", { class: "qr" });
  const embedding = createEmbedSection(editor.outline);
  const networkSelector = createNetworkSelector((root) => {
    link.value = new URL(`lessons/${state.lesson}#${fragment}`, root).href;
    if (link.value.length > MAX_QR_LENGTH) qr.replaceChildren(translate("no_qr"));
    else showQr(qr, link.value, translate("qr"));
    embedding.show(link.value);
  });
  const row = createElement("div", { class: "copyable" }, link, copyButton);
  const column = createElement(
    "div",
    {},
    createElement("p", {}, translate("lead")),
    row,
    networkSelector,
    embedding.element,
  );
  showDialog(
    "share-dialog",
    translate("title"),
    createElement("div", { class: "beside" }, qr, column),
  );
  copyButton.focus();
}

/** @param {Shell["editor"]} editor @param {string} reason */
function offerFile(editor, reason) {
  const onclick = async () => (await import("../export/experiment.js")).saveExperiment(editor);
  const saveButton = createElement("button", { class: "chief", onclick }, translate("save"));
  showDialog("share-dialog", translate("title"), createElement("p", {}, reason), saveButton);
  saveButton.focus();
}

/** @param {string} legend @param {{name: string, label: string, checked: boolean}[]} items */
function createChecklist(legend, items) {
  const boxes = items.map(({ name, checked }) =>
    createElement("input", { type: "checkbox", value: name, checked }),
  );
  const labels = items.map(({ label }, i) => createElement("label", {}, boxes[i], label));
  return {
    element: createElement(
      "fieldset",
      { hidden: !items.length },
      createElement("legend", {}, legend),
      ...labels,
    ),
    joinSelected: () => boxes.flatMap((box) => (box.checked ? box.value : [])).join(),
  };
}

/** @param {LessonOutline} outline */
function createEmbedSection({ controls, title }) {
  const parts = createChecklist(
    translate("parts"),
    EMBED_PARTS.map((name, i) => ({ name, label: t(`classroom.embed.${name}`), checked: i < 2 })),
  );
  const settings = createChecklist(
    translate("controls"),
    controls
      .filter(({ place }) => place !== "hidden")
      .map(({ name, label, place }) => ({ name, label, checked: place === "main" })),
  );
  const snippet = createElement("textarea", {
    readonly: "",
    rows: 3,
    "aria-label": translate("snippet"),
  });
  const copyButton = createCopyButton(() => snippet.value, translate("copy_snippet"));
  const row = createElement("div", { class: "copyable" }, snippet, copyButton);
  const summary = createElement("summary", {}, translate("embed"));
  const element = createElement("details", {}, summary, parts.element, settings.element, row);
  /** @param {string} link */
  const show = (link) => {
    const src = new URL(link);
    const { lang } = document.documentElement;
    src.search = `embed=1&lang=${lang}&show=${parts.joinSelected()}&controls=${settings.joinSelected()}`;
    const frame = createElement("iframe", {
      src,
      title,
      width: "100%",
      height: EMBED_HEIGHT,
      style: "border:0",
    });
    snippet.value = frame.outerHTML;
    element.onchange = () => show(link);
  };
  return { element, show };
}
