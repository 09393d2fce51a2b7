// Chromium moves a range input as soon as it is touched, even if the touch then scrolls the page.
// This withholds a slider's `input` events until the touch is a tap or a horizontal drag.

import { TOUCH_SLOP_PX } from "./touch.js";

/** @param {HTMLInputElement} slider @param {PointerEvent} down */
function deferInput(slider, down) {
  const controller = new AbortController();
  const options = { signal: controller.signal, capture: true };
  const initialValue = slider.value;
  /** @type {string | null} */
  let pendingValue = null;
  /** @param {Event} event */
  const withholdInput = (event) => {
    if (event.target !== slider) return;
    event.stopPropagation();
    [pendingValue, slider.value] = [slider.value, initialValue];
  };
  const commitInput = () => {
    controller.abort();
    if (pendingValue === null) return;
    slider.value = pendingValue;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  /** @param {PointerEvent} move */
  const detectDrag = ({ x, y }) => {
    if (Math.abs(x - down.x) > Math.max(Math.abs(y - down.y), TOUCH_SLOP_PX)) commitInput();
  };
  addEventListener("input", withholdInput, options);
  addEventListener("pointermove", detectDrag, options);
  addEventListener("pointerup", commitInput, options);
  // A scroll ends the pointer events with `pointercancel`, but the touch events continue.
  addEventListener("touchend", () => controller.abort(), options);
  addEventListener("touchcancel", () => controller.abort(), options);
}

addEventListener("pointerdown", (event) => {
  const slider = /** @type {HTMLInputElement} */ (event.target);
  if (event.pointerType === "touch" && slider.type === "range") deferInput(slider, event);
});
