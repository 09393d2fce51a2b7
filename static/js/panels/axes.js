import { getCssColor, getMarkScale, getThemeValue } from "../draw/palette.js";
import { clamp, createElement, getElement } from "../lib/dom.js";
import { waitForRender } from "../render/canvas_proxy.js";

/** @typedef {import("../draw/view.js").View} View */

/** @type {Axes[]} charts of removed panels; updating a Plotly chart is faster than creating one */
const axesPool = [];

/** Escapes `text`, since Plotly parses HTML tags in labels. @param {string} text */
const escapeHtml = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Returns the width in Latin characters; a CJK character counts as two. @param {string} text */
const measureText = (text) => text.replace(/[\u2e80-\uffef]/g, "xx").length;

/** Returns the margins around the drawing area, in pixels. @param {Plot} plot */
export function computeMargins(plot) {
  if (plot.z) return { l: 0, r: 0, t: 0, b: 0 };
  const maxLabelWidth = Math.max(
    ...(plot.y.ticks?.map(([, text]) => measureText(text)) ?? [4.5]),
    0,
  );
  const left = 10 + 7.5 * Math.min(maxLabelWidth, 18) + (plot.y.label ? 18 : 0);
  const bottom = (plot.x.ticks?.length === 0 ? 6 : 22) + (plot.x.label ? 20 : 0);
  return {
    l: Math.round(left * getMarkScale()),
    r: 10,
    t: 4,
    b: Math.round(bottom * getMarkScale()),
  };
}

/** The Plotly chart of a plot: axes, zoom and hover labels. */
export class Axes {
  element = createElement("div", { class: "axes blank" });
  #key = "";
  /** @type {Numbers | null} */
  #hoverPoints = null;
  #traces = [createHoverTrace()];
  #drawn = Promise.resolve();
  #ready = false;

  /** @type {(ranges: Pair[] | null) => void} */
  #onZoom = () => {};

  /** @param {(ranges: Pair[] | null) => void} onZoom */
  static acquire(onZoom) {
    const axes = axesPool.pop() ?? new Axes();
    axes.#onZoom = onZoom;
    return axes;
  }

  /** @param {Plot} plot @param {View} view */
  show(plot, view) {
    const layout = createLayout(plot, view);
    const key = JSON.stringify(layout);
    this.element.hidden = Boolean(plot.z);
    if (key === this.#key || plot.z) return;
    this.#key = key;
    this.#drawn = this.#waitForPlotly().then(async () => {
      if (key !== this.#key) return;
      // With an unchanged trace object, Plotly redraws only the ticks.
      if (this.#hoverPoints) this.#traces = [createHoverTrace()];
      this.#hoverPoints = null;
      const config = { displayModeBar: false, showSendToCloud: false, showTips: false };
      const chart = await Plotly.react(this.element, this.#traces, layout, {
        ...config,
        doubleClick: false,
        showAxisDragHandles: false,
      });
      if (!this.#ready) chart.on("plotly_relayout", () => this.#handleZoom(chart));
      this.#ready = true;
      if (key === this.#key) this.element.classList.remove("blank");
    });
  }

  /**
   * Waits for the first paint and for Plotly to load. Plotly blocks the main thread, which would
   * delay a new panel's marks.
   */
  async #waitForPlotly() {
    await null;
    if (this.element.matches(".blank")) await waitForRender();
    if (!this.#ready) await import(getElement("plotly").href);
  }

  /** Resolves when the axes match the latest view. */
  get drawn() {
    return this.#drawn;
  }

  /**
   * Sets the points that have hover labels. This is slow, so it is called only on hover.
   * @param {Numbers} xy
   */
  setHoverPoints(xy) {
    if (!this.#ready || xy === this.#hoverPoints) return;
    this.#hoverPoints = xy;
    const [x, y] = [0, 1].map((axis) => [Array.from(xy.filter((_, i) => i % 2 === axis))]);
    Plotly.restyle(this.element, { x, y });
  }

  /** @param {any} chart */
  #handleZoom({ layout }) {
    this.#key = "";
    this.#onZoom([layout.xaxis.range, layout.yaxis.range]);
  }

  remove() {
    this.#key = "";
    this.element.classList.add("blank");
    axesPool.push(this);
  }
}

/** An invisible line trace provides hover labels without a DOM element per point. @returns {any} */
const createHoverTrace = () => ({
  x: [],
  y: [],
  mode: "lines",
  line: { width: 0, color: "transparent" },
  hovertemplate: "%{x:.5~g}, %{y:.5~g}<extra></extra>",
});

/** @param {Plot} plot @param {View} view @returns {any} */
function createLayout(plot, view) {
  const margin = computeMargins(plot);
  const size = 13 * getMarkScale();
  /** @param {Axis} axis @param {number} axisIndex */
  const createAxis = ({ label, log, ticks }, axisIndex) => {
    const [low, high] = view.ranges[axisIndex];
    const tickCapacity = (axisIndex ? view.height / 48 : view.width / 80) / getMarkScale();
    return {
      type: log ? "log" : "linear",
      range: [low, high],
      nticks: Math.max(4, Math.round(tickCapacity) + 1),
      ...(log &&
        high - low > 1.2 && { dtick: Math.ceil((high - low) / Math.max(tickCapacity, 2)) }),
      ...(ticks && {
        tickvals: ticks.map(([value]) => value),
        ticktext: ticks.map(([, t]) => escapeHtml(t)),
      }),
      tickangle: 0,
      // "20k" fits the margin, where "2×10⁴" does not.
      exponentformat: !log && Math.max(-low, high) > 1 ? "B" : "power",
      gridcolor: getThemeValue("grid"),
      zerolinecolor: getThemeValue("grid-zero"),
      linecolor: getCssColor("faint"),
      showline: Boolean(label || ticks?.length !== 0),
      zeroline: ticks?.length !== 0,
    };
  };
  // Use annotations: Plotly positions axis titles by the ticks, and fails if a zoom hides them all.
  const title = { xref: "paper", yref: "paper", showarrow: false, borderpad: 1 };
  const font = { size: size + 1, color: getCssColor("ink") };
  // An x title that is wider than the drawing area extends into the left margin, to avoid clipping.
  const overflow = (0.56 * font.size * measureText(plot.x.label) - view.width) / 2;
  const xshift = -clamp(overflow, 0, (margin.l - margin.r) / 2);
  const xTitlePosition = {
    x: 0.5,
    y: 0,
    xanchor: "center",
    yanchor: "bottom",
    yshift: 2 - margin.b,
  };
  const yTitlePosition = { x: 0, y: 0.5, xanchor: "left", yanchor: "middle", xshift: 3 - margin.l };
  return {
    annotations: [
      { ...title, ...xTitlePosition, xshift, font, text: escapeHtml(plot.x.label) },
      { ...title, ...yTitlePosition, font, text: escapeHtml(plot.y.label), textangle: -90 },
    ].filter(({ text }) => text),
    width: view.width + margin.l + margin.r,
    height: view.height + margin.t + margin.b,
    margin: { ...margin, autoexpand: false },
    xaxis: createAxis(plot.x, 0),
    yaxis: createAxis(plot.y, 1),
    font: { family: getThemeValue("sans"), size, color: getCssColor("muted") },
    hoverlabel: {
      bgcolor: getCssColor("ink"),
      bordercolor: getCssColor("ink"),
      font: { color: getCssColor("panel"), size },
    },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    hovermode: "closest",
    hoverdistance: 8,
    showlegend: false,
    // On touch screens, a drag scrolls the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
}
