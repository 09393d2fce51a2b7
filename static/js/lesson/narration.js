import { createElement, getElement, setText, updateProperties } from "../lib/dom.js";
import { showBlock, showFormula, showTable, shrinkToFit } from "../panels/blocks.js";

/** @typedef {import("./presentation.js").PresentedFrame} PresentedFrame */

const SEPARATOR = document.documentElement.lang === "zh" ? "" : " ";

/**
 * Writes each presented frame's text: narration, formula, statistics, cards and working.
 * @param {import("./editor.js").Editor} editor @param {import("../panels/panel_grid.js").PanelGrid} panelGrid
 * @param {import("../lib/signal.js").Signal<PresentedFrame>} presented
 */
export function mountNarration(editor, panelGrid, presented) {
  const { player } = editor;
  const [formula, working] = [getElement("formula"), getElement("working")];
  /** @type {PresentedFrame | null} */
  let previous = null;

  presented.on((current) => {
    const { scene, frame } = current;
    if (frame === previous?.frame) return;
    if (scene !== previous?.scene) showSceneText(scene, previous?.scene, player.suspended);
    if (frame.formula.math !== previous?.frame.formula.math) formula.style.removeProperty("--fit");
    previous = current;
    showFrameText(frame);
    panelGrid.showCards(scene, frame);
    // Measure after all DOM writes, so that layout runs once.
    shrinkToFit(formula);
    shrinkToFit(getElement("say"), 0.8);
    panelGrid.fitCards();
  });
  working.addEventListener("toggle", () => player.client.setWorkingEnabled(working.open));
  editor.lessonChanged.on(() => {
    previous = null;
    for (const id of ["say", "readout", "stats", "notes"]) getElement(id).replaceChildren();
    showFormula(formula, { kind: "formula", math: "", values: {} });
    getElement("working-table").hidden = true;
  });
}

/** @param {Frame} frame */
function showFrameText({ say, label, formula, stats, working }) {
  setText(getElement("say"), say.join(SEPARATOR));
  setText(getElement("readout"), label);
  showFormula(getElement("formula"), formula);
  showStats(stats);
  updateProperties(getElement("working-table"), { hidden: !working });
  updateProperties(getElement("working-hint"), { hidden: Boolean(working) });
  if (working instanceof Object) showTable(getElement("working-table"), working);
}

/** @param {Scene | undefined} scene */
const serializeSceneText = (scene) => JSON.stringify([scene?.notes, scene?.elements]);

/** @param {Scene} scene @param {Scene | undefined} previous @param {boolean} dragging */
function showSceneText(scene, previous, dragging) {
  if (dragging && serializeSceneText(scene) === serializeSceneText(previous)) return;
  setText(getElement("notes"), scene.notes.join(SEPARATOR));
  getElement("say").style.removeProperty("--fit");
  for (const standard of getElement("elements").querySelectorAll("[data-element]")) {
    const override = standard.nextElementSibling;
    const line = scene.elements[standard.dataset.element ?? ""];
    [standard.hidden, override.hidden] = [Boolean(line), !line];
    if (!line) continue;
    const block = typeof line === "string" ? { kind: "note", text: line, color: "ink" } : line;
    showBlock(override, /** @type {Block} */ (block));
  }
}

/** @param {[string, string][]} stats */
function showStats(stats) {
  const list = getElement("stats");
  if (list.children.length !== stats.length) {
    list.replaceChildren(
      ...stats.map(() => createElement("div", {}, createElement("dt"), createElement("dd"))),
    );
  }
  stats.forEach(([name, value], i) => {
    setText(list.children[i].firstChild, name);
    setText(list.children[i].lastChild, value);
  });
}
