import { getElement, updateProperties } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { createSwatch } from "../panels/legend.js";
import { createSegmentedControl } from "./widgets.js";

/** @typedef {import("./editor.js").Editor} Editor */

/** Mounts the point-editing tools, which are shown if a plot is editable. @param {Editor} editor */
export function mountTools(editor) {
  let renderedKey = "";
  editor.lessonChanged.on(() => {
    renderedKey = "";
  });
  editor.player.client.sceneArrived.on(({ panels }) => {
    const plots = Object.values(panels).filter((panel) => "x" in panel);
    const editing = plots.find((plot) => plot.editing)?.editing;
    const placeLabel = plots.find((plot) => plot.place)?.place;
    const key = JSON.stringify([editing?.classes, placeLabel]);
    if (key === renderedKey) return;
    renderedKey = key;
    const names = editing ? ["move", "add", "erase"] : [];
    const choices = names.map((value) => ({ value, label: t(`page.tools.${value}`) }));
    if (editing && placeLabel) choices.push({ value: "place", label: placeLabel });
    const classes = editing?.classes ?? [];
    const classSelector = createSegmentedControl(
      {
        label: t("page.brush"),
        choices: classes.map((label, value) => ({ value, label, icon: createSwatch(value) })),
      },
      (brushClass) => Object.assign(editor, { brushClass }),
    );
    /** @param {Editor["tool"]} tool */
    const selectTool = (tool) => {
      editor.tool = document.body.dataset.tool = tool;
      classSelector.element.hidden = tool !== "add" || !classes.length;
      tools.show(tool);
    };
    const tools = createSegmentedControl({ label: t("page.points"), choices }, selectTool);
    selectTool(choices.some(({ value }) => value === editor.tool) ? editor.tool : "move");
    editor.brushClass = Math.max(Math.min(editor.brushClass, classes.length - 1), 0);
    classSelector.show(editor.brushClass);
    getElement("tools").replaceChildren(...(editing ? [tools.element, classSelector.element] : []));
  });
  getElement("undo").onclick = () => editor.undo();
  getElement("redo").onclick = () => editor.redo();
  editor.changed.on(() => {
    updateProperties(getElement("undo"), { disabled: !editor.undoStack.length });
    updateProperties(getElement("redo"), { disabled: !editor.redoStack.length });
  });
}
