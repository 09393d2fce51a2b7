import { View } from "./draw/view.js";
import { DeltaDecoder } from "./lib/delta_decoder.js";
import { ROOT_URL } from "./lib/dom.js";
import { CanvasProxy } from "./render/canvas_proxy.js";
import { LayerScheduler } from "./render/layer_scheduler.js";

/** Draws a lesson's cover plot, without labels. @param {HTMLElement} cover */
async function drawCover(cover) {
  const response = await fetch(new URL(`covers/${cover.dataset.slug}?lang=en`, ROOT_URL));
  /** @type {{panel: Plot, layers: PlotLayer[]}} */
  const { panel, layers } = new DeltaDecoder().decode(await response.text());
  const unlabeledLayers = [...panel.layers, ...layers].map((layer) => ({ ...layer, label: null }));
  const canvasProxy = new CanvasProxy();
  const scheduler = new LayerScheduler(canvasProxy);
  const paintCover = () => {
    scheduler.invalidate();
    scheduler.paint(new View(panel, cover.clientWidth, cover.clientHeight), unlabeledLayers, []);
  };
  cover.append(canvasProxy.element);
  new ResizeObserver(paintCover).observe(cover);
  addEventListener("restyle", paintCover);
}

for (const cover of document.querySelectorAll(".cover"))
  drawCover(/** @type {HTMLElement} */ (cover));
