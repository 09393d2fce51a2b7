import { drawLabels } from "../draw/labels.js";
import { getCssColor } from "../draw/palette.js";
import { createElement, getElement, ROOT_URL } from "../lib/dom.js";
import { waitForRender } from "../render/canvas_proxy.js";
import { CanvasStack } from "../render/canvas_stack.js";
import { LayerScheduler } from "../render/layer_scheduler.js";

/** @typedef {import("../panels/panel_grid.js").PanelGrid} PanelGrid */

const PADDING_PX = 8;

/** Renders the panels and the narration to one canvas. */
export class Screenshot {
  #styles = loadInlineStyles();

  /** @param {PanelGrid} panelGrid @param {number} width in pixels */
  constructor(panelGrid, width) {
    this.panelGrid = panelGrid;
    this.parts = [...panelGrid.element.children, getElement("narration")];
    const { left, top, right, bottom } = this.#getBounds();
    this.size = [right - left + 2 * PADDING_PX, bottom - top + 2 * PADDING_PX];
    this.scale = width / this.size[0];
    // Video encoders need even dimensions.
    const height = 2 * Math.round((this.size[1] * this.scale) / 2);
    this.canvas = createElement("canvas", { width, height });
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    /** @type {Map<object, LayerScheduler>} */
    this.schedulers = new Map();
  }

  #getBounds() {
    const boxes = this.parts.map((part) => part.getBoundingClientRect());
    /** @param {"left" | "top" | "right" | "bottom"} side */
    const listEdges = (side) => boxes.map((box) => box[side]);
    const [left, top] = [Math.min(...listEdges("left")), Math.min(...listEdges("top"))];
    return {
      left,
      top,
      right: Math.max(...listEdges("right")),
      bottom: Math.max(...listEdges("bottom")),
    };
  }

  /**
   * Returns the left, top, width and height of `element` in the screenshot, in CSS pixels.
   * @param {Element} element
   */
  #getRelativeBox(element) {
    const [box, origin] = [element.getBoundingClientRect(), this.#getBounds()];
    return [
      box.left - origin.left + PADDING_PX,
      box.top - origin.top + PADDING_PX,
      box.width,
      box.height,
    ];
  }

  /**
   * Returns an SVG image of the non-canvas content: axes, titles, tables and formulas.
   * @param {string} styles
   */
  #createBackdrop(styles) {
    const { fontFamily, fontSize, lineHeight, color } = getComputedStyle(document.body);
    // Use a unitless line height: smaller fonts would inherit a pixel value and misalign the axes.
    const lineHeightRatio = Number.parseFloat(lineHeight) / Number.parseFloat(fontSize);
    const copies = this.parts.map((part) => {
      const copy = part.cloneNode(true);
      const [left, top, width, height] = this.#getRelativeBox(part);
      const box = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
      copy.style.cssText += `;position:absolute;${box}`;
      for (const excluded of copy.querySelectorAll(".planes, .handles, .unzoom, .hoverlayer")) {
        excluded.remove();
      }
      return copy;
    });
    const body = createElement("div", { class: document.body.className }, ...copies);
    body.style.cssText = `font:${fontSize}/${lineHeightRatio} ${fontFamily};color:${color}`;
    const xml = new XMLSerializer();
    const html = [createElement("style", {}, styles), body].map((e) => xml.serializeToString(e));
    const root = document.documentElement;
    // Use the window's width, so that the same media queries match.
    const svg =
      `<svg xmlns="http://www.w3.org/2000/svg" width="${innerWidth}" height="${this.size[1]}"` +
      ` data-theme="${root.dataset.theme}" style="font-size:${getComputedStyle(root).fontSize}">` +
      `<foreignObject width="100%" height="100%">${html.join("")}</foreignObject></svg>`;
    return createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  }

  /** Paints a plot's marks offscreen. @param {import("../panels/plot.js").PlotPanel} plot */
  #paintPlot(plot) {
    const scheduler =
      this.schedulers.get(plot) ?? new LayerScheduler(new CanvasStack(() => {}), this.scale);
    this.schedulers.set(plot, scheduler);
    plot.paint(scheduler);
    const stack = /** @type {CanvasStack} */ (scheduler.target);
    const { view, canvasProxy } = plot;
    return {
      stack,
      view,
      labels: canvasProxy.numericLabels,
      box: this.#getRelativeBox(canvasProxy.element),
    };
  }

  /** Draws the page. Text and marks are read in one task, so that they show the same step. */
  async draw() {
    const backdrop = this.#createBackdrop(await this.#styles);
    const plots = this.panelGrid.plots.map((plot) => this.#paintPlot(plot));
    await backdrop.decode();
    const { context, scale } = this;
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.fillStyle = getCssColor("page");
    context.fillRect(0, 0, this.size[0], this.size[1] + 2);
    context.drawImage(backdrop, 0, 0);
    for (const { stack, view, labels, box } of plots) {
      const [left, top, width, height] = box;
      context.save();
      context.translate(left, top);
      context.beginPath();
      context.rect(0, 0, width, height);
      context.clip();
      stack.copyTo(context, view);
      drawLabels(context, labels);
      context.restore();
    }
  }
}

/** Returns the page's CSS with the math font inlined, since an SVG image cannot fetch resources. */
async function loadInlineStyles() {
  const font = await (await fetch(new URL("static/fonts/math.woff2", ROOT_URL))).blob();
  const fontUrl = await new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.readAsDataURL(font);
  });
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const text = rules.map((rule) => rule.cssText).join("");
  return text.replace(/url\([^)]*math\.woff2"?\)/, `url(${fontUrl})`);
}

/** @param {PanelGrid} panelGrid @returns {Promise<Blob>} */
export async function capturePng(panelGrid) {
  const screenshot = new Screenshot(panelGrid, innerWidth > 700 ? 2560 : 1080);
  await Promise.all([waitForRender(), ...panelGrid.plots.map((plot) => plot.axes.drawn)]);
  await screenshot.draw();
  return new Promise((resolve) => screenshot.canvas.toBlob((blob) => blob && resolve(blob)));
}
