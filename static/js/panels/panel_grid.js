import { interpolateLayers } from "../render/interpolation.js";
import { CardPanel } from "./card.js";
import { PlotPanel } from "./plot.js";

/** The grid of panels. */
export class PanelGrid {
  /** @type {Map<string, PlotPanel | CardPanel>} */
  panels = new Map();
  #layoutKey = "";
  // One observer for all plots, so that they repaint together.
  #observer = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      this.plots.find(({ body }) => body === target)?.resize(contentRect);
    }
  });

  /** @param {HTMLElement} element @param {import("../lesson/editor.js").Editor} editor */
  constructor(element, editor) {
    this.element = element;
    this.editor = editor;
    for (const type of ["restyle", "resize"]) {
      addEventListener(type, () => {
        for (const panel of this.panels.values()) panel.restyle();
      });
    }
  }

  get plots() {
    return [...this.panels.values()].filter((panel) => panel instanceof PlotPanel);
  }

  /** @param {Scene} scene */
  setScene(scene) {
    const { panels } = scene;
    const kinds = Object.entries(panels).map(([name, spec]) => [name, "x" in spec]);
    const key = [scene.layout, scene.columns, scene.rows, kinds].join("|");
    if (key !== this.#layoutKey) this.#applyLayout(scene);
    this.#layoutKey = key;
    for (const [name, spec] of Object.entries(panels)) {
      const panel = this.panels.get(name);
      if (panel instanceof PlotPanel) panel.update(/** @type {Plot} */ (spec));
    }
  }

  clear() {
    for (const [name, panel] of this.panels) this.#removePanel(name, panel);
    this.#layoutKey = "";
  }

  /** @param {Scene} scene */
  #applyLayout({ panels, layout, columns, rows }) {
    const grid = layout.split("/").map((row) => row.trim().split(/\s+/));
    /** @param {number[]} sizes @param {unknown[]} cells */
    const formatTracks = (sizes, cells) =>
      cells.map((_, i) => `minmax(0,${sizes[i] ?? 1}fr)`).join(" ");
    const { style } = this.element;
    style.setProperty("--areas", grid.map((row) => `"${row.join(" ")}"`).join(" "));
    style.setProperty("--columns", formatTracks(columns, grid[0]));
    style.setProperty("--rows", formatTracks(rows, grid));
    for (const [name, panel] of this.panels) {
      if (name in panels && "x" in panels[name] === panel instanceof PlotPanel) continue;
      this.#removePanel(name, panel);
    }
    Object.entries(panels).forEach(([name, spec], order) => {
      const panel = this.panels.get(name) ?? this.#addPanel(name, spec);
      panel.element.style.setProperty("--order", String(order));
    });
  }

  /** @param {string} name @param {Plot | Card} spec */
  #addPanel(name, spec) {
    const { editor } = this;
    const panel =
      "x" in spec ? new PlotPanel(name, spec, editor) : new CardPanel(name, spec, editor);
    panel.element.style.setProperty("--area", name);
    this.element.append(panel.element);
    this.panels.set(name, panel);
    if (panel instanceof PlotPanel) this.#observer.observe(panel.body);
    return panel;
  }

  /** @param {string} name @param {PlotPanel | CardPanel} panel */
  #removePanel(name, panel) {
    this.#observer.unobserve(panel.body);
    panel.remove();
    this.panels.delete(name);
  }

  /** @param {import("../lesson/player.js").DrawRequest} shown @param {boolean} futureHidden */
  showLayers({ frame, previousFrame, fraction }, futureHidden) {
    for (const [name, panel] of this.panels) {
      if (!(panel instanceof PlotPanel)) continue;
      const layers = frame.layers[name] ?? [];
      panel.show(
        previousFrame
          ? interpolateLayers(previousFrame.layers[name] ?? [], layers, fraction)
          : layers,
        futureHidden,
      );
    }
  }

  /** @param {Scene} scene @param {Frame} frame */
  showCards({ panels }, frame) {
    for (const [name, spec] of Object.entries(panels)) {
      const panel = this.panels.get(name);
      if (panel instanceof CardPanel && !("x" in spec)) panel.show(spec, frame.layers[name] ?? []);
    }
  }

  /** Separate from `showCards`, so that layout runs once for all cards. */
  fitCards() {
    for (const panel of this.panels.values()) if (panel instanceof CardPanel) panel.fitText();
  }

  /** Updates the axes, which are frozen during a drag, and repaints. */
  refreshPlots() {
    for (const plot of this.plots) {
      plot.updateLayout();
      plot.paint();
    }
  }
}
