import { SceneClient } from "../lesson/scene_client.js";
import { createElement, getElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { showTable } from "../panels/blocks.js";
import { PlotPanel } from "../panels/plot.js";
import { createComparisonTable } from "./comparison.js";

/** A second run, drawn behind the live one and compared with it in a table. */
export class PinnedRun {
  /** @type {{state: LessonState, position: number} | null} */
  #pinned = null;
  #holdSwitch = createElement("input", { type: "checkbox", role: "switch" });
  #table = createElement("div", { class: "table" });
  #section = createElement(
    "section",
    { id: "comparison", hidden: "" },
    createElement("h2", {}, t("export.compare")),
    this.#table,
    createElement(
      "label",
      { class: "toggle" },
      createElement("span", {}, t("export.hold")),
      this.#holdSwitch,
    ),
  );
  #client;

  /** @param {Shell} shell */
  constructor(shell) {
    const { editor, player, presented } = shell;
    this.shell = shell;
    this.#client = new SceneClient(() => this.#getPinnedPosition(player.position));
    this.#holdSwitch.onchange = () => player.redraw();
    getElement("side").firstElementChild.after(this.#section);
    player.beforeDraw.on(() => this.#updatePinnedLayers());
    presented.on((live) => this.#updateTable(live));
    editor.lessonChanged.on(() => this.#pinned && this.toggle(null));
    this.#client.sceneArrived.on(() => player.redraw());
    this.#client.framesArrived.on(() => player.redraw());
  }

  /** The pinned run either holds its own playhead or follows the live one. @param {number} livePosition */
  #getPinnedPosition(livePosition) {
    return this.#pinned && this.#holdSwitch.checked ? this.#pinned.position : livePosition;
  }

  /**
   * Pins `run`, or unpins if a run is already pinned.
   * @param {{state: LessonState, position: number} | null} run
   */
  toggle(run) {
    const { player, panelGrid } = this.shell;
    this.#pinned = this.#pinned ? null : run;
    this.#section.hidden = !this.#pinned;
    getElement("pin").ariaPressed = String(Boolean(this.#pinned));
    this.#table.hidden = true;
    // On a sweep the playhead is the setting that is compared, such as a threshold.
    this.#holdSwitch.checked = Boolean(player.client.scene?.timeline.values);
    if (this.#pinned) return this.#client.load(this.#pinned.state);
    for (const plot of panelGrid.plots) {
      plot.pinnedLayers = [];
      plot.paint();
    }
  }

  /** The pinned run's frame, which is requested if it has not arrived. @param {number} livePosition */
  #getPinnedFrame(livePosition) {
    const { player } = this.shell;
    const { scene } = this.#client;
    if (!this.#pinned || !scene || !this.#client.isCurrent) return null;
    const position = this.#getPinnedPosition(livePosition);
    const tick = Math.max(
      scene.timeline.at.findLastIndex((at) => at <= position),
      0,
    );
    this.#client.requestFrames(
      tick,
      player.playing && !this.#holdSwitch.checked ? 5 + Math.ceil(player.rate) : 0,
    );
    const frame = this.#client.frames.get(tick);
    return frame ? { state: this.#pinned.state, scene, frame, position } : null;
  }

  #updatePinnedLayers() {
    const { editor, player, panelGrid } = this.shell;
    const run = this.#getPinnedFrame(player.position);
    if (!run) return;
    const hasSameColumns = serializeColumns(run.state) === serializeColumns(editor.state);
    for (const [name, panel] of panelGrid.panels) {
      if (!(panel instanceof PlotPanel)) continue;
      const plot = /** @type {Plot | undefined} */ (run.scene.panels[name]);
      // From the scene, since the panel itself changes only after this.
      const livePlot = /** @type {Plot | undefined} */ (player.client.scene?.panels[name]);
      const comparable =
        hasSameColumns && plot && livePlot && joinAxisLabels(plot) === joinAxisLabels(livePlot);
      const staticLayers = plot?.layers.filter(({ kind }) =>
        ["line", "rule", "field"].includes(kind),
      );
      const layers = comparable ? [...(staticLayers ?? []), ...(run.frame.layers[name] ?? [])] : [];
      panel.pinnedLayers = layers.flatMap(createFadedLayers);
    }
  }

  /** @param {import("../lesson/presentation.js").PresentedFrame} live */
  #updateTable(live) {
    const { editor } = this.shell;
    const run = this.#getPinnedFrame(live.position);
    if (!run) return;
    this.#table.hidden = false;
    showTable(
      this.#table,
      createComparisonTable(editor.outline, run, { ...live, state: editor.state }),
    );
  }
}

/** A table's target and first feature, which determine what its weights and losses mean. @param {LessonState} state */
const serializeColumns = ({ options }) => JSON.stringify([options.target, options.features?.[0]]);

/** Runs are comparable only if their plots have the same axis labels. @param {Plot} plot */
const joinAxisLabels = ({ x, y, z }) => [x?.label, y?.label, z?.label].join();

/**
 * Returns a faded, unfilled copy of `layer`, or no layers if it would obscure the live run.
 * @param {PlotLayer} layer @returns {any[]}
 */
function createFadedLayers(layer) {
  const faded = { ...layer, label: null, dash: true, opacity: 0.45 * (layer.opacity ?? 1) };
  if (layer.kind === "handle") {
    return [{ ...faded, kind: "points", size: 8, hollow: true, groups: null, opacity: 0.7 }];
  }
  if (layer.kind === "points")
    return layer.xy.length > 60 ? [] : [{ ...faded, hollow: true, ids: null }];
  if (layer.kind === "label" || layer.kind === "surface") return [];
  return [{ ...faded, fill: 0 }];
}
