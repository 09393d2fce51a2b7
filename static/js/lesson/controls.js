import { getElement } from "../lib/dom.js";
import { getControlsAt } from "./state_updates.js";
import { createWidget } from "./widgets.js";

/**
 * Mounts the lesson's controls, which show the values in effect at the playhead.
 * @param {import("./editor.js").Editor} editor
 */
export function mountControls(editor) {
  let refresh = () => {};
  editor.onLesson(() => {
    refresh = buildControls(editor);
  });
  editor.changed.on(() => refresh());
  editor.player.client.sceneArrived.on(() => refresh());
  editor.player.drawRequested.on(() => editor.state.edits.length && refresh());
}

/**
 * Builds the widgets, and returns a function that refreshes them.
 * @param {import("./editor.js").Editor} editor
 */
function buildControls(editor) {
  const { outline, player } = editor;
  for (const id of ["controls", "more-controls"]) getElement(id).replaceChildren();
  const visible = outline.controls.filter(({ place }) => place !== "hidden");
  const widgets = visible.map((control) => {
    const widget = createWidget(
      control,
      (value) => editor.setControls({ [control.name]: value }),
      editor,
    );
    getElement(control.place === "main" ? "controls" : "more-controls").append(widget.element);
    return widget;
  });
  // Hidden controls, which a dragged handle sets, are excluded from the refresh key.
  const relevantNames = visible.flatMap(({ name, when = {} }) => [name, ...Object.keys(when)]);
  let renderedKey = "";
  return () => {
    const values = getControlsAt(editor.state, player.position);
    const idle = player.client.scene?.idle ?? [];
    const key = JSON.stringify([relevantNames.map((name) => values[name]), idle]);
    if (key === renderedKey) return;
    renderedKey = key;
    getElement("source").hidden = idle.includes("data");
    visible.forEach(({ name, when = {} }, i) => {
      widgets[i].show(values[name]);
      const applies = Object.entries(when).every(([other, list]) => list.includes(values[other]));
      widgets[i].element.hidden = !applies || idle.includes(name);
    });
  };
}
