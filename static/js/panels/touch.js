// Classifies each touch as a swipe (the browser scrolls), a tap, or a long press that starts a drag.

const LONG_PRESS_MS = 400;
export const TOUCH_SLOP_PX = 10;

/**
 * Each callback receives the touch's `pointerdown` event.
 * @typedef {object} TouchCallbacks
 * @property {(down: PointerEvent) => boolean} isDraggable
 * @property {(down: PointerEvent) => void} onTap
 * @property {(down: PointerEvent) => void} onSwipe called only if the touch began on a draggable
 * @property {(down: PointerEvent, active: boolean) => void} onLongPress active until it moves or ends
 */

/**
 * Withholds `pointerdown` events of touches from `element` and its descendants. When a touch moves
 * after a long press, the event is dispatched again, so drag handlers need no touch logic.
 * Call this before adding other capturing `pointerdown` listeners to `element`.
 * @param {HTMLElement} element @param {TouchCallbacks} callbacks
 */
export function watchTouches(element, { isDraggable, onTap, onSwipe, onLongPress }) {
  /** @type {PointerEvent | null} */
  let pendingTap = null;
  let touching = false;

  /** @param {PointerEvent} down */
  const trackTouch = (down) => {
    const controller = new AbortController();
    const options = { signal: controller.signal, capture: true };
    const draggable = isDraggable(down);
    let longPressed = false;
    const timer = window.setTimeout(() => {
      longPressed = draggable;
      if (longPressed) onLongPress(down, true);
    }, LONG_PRESS_MS);
    const stopTracking = () => {
      controller.abort();
      clearTimeout(timer);
      if (longPressed) onLongPress(down, false);
    };
    const startSwipe = () => {
      stopTracking();
      if (draggable) onSwipe(down);
    };
    /** @param {PointerEvent} move */
    const classifyMove = (move) => {
      if (move.pointerId !== down.pointerId) return;
      // On a busy main thread, the timer can fire before an earlier move is delivered.
      if (longPressed && move.timeStamp - down.timeStamp >= LONG_PRESS_MS) {
        stopTracking();
        down.target?.dispatchEvent(new PointerEvent("pointerdown", down));
      } else if (Math.hypot(move.x - down.x, move.y - down.y) > TOUCH_SLOP_PX) startSwipe();
    };
    const finishTap = () => {
      stopTracking();
      // A short tap waits for `click`, which the browser omits if the touch only stopped a scroll.
      if (longPressed) onTap(down);
      else pendingTap = down;
    };
    addEventListener("pointermove", classifyMove, options);
    addEventListener("pointerup", finishTap, options);
    addEventListener("pointercancel", startSwipe, options);
    // A second finger starts a pinch.
    addEventListener("pointerdown", stopTracking, options);
  };

  /** @param {PointerEvent} event */
  const interceptTouch = (event) => {
    if (!event.isTrusted) return;
    pendingTap = null;
    touching = event.pointerType === "touch";
    if (!touching) return;
    event.stopImmediatePropagation();
    if (event.isPrimary) trackTouch(event);
  };
  element.addEventListener("pointerdown", interceptTouch, true);
  element.addEventListener("click", () => {
    if (pendingTap) onTap(pendingTap);
    pendingTap = null;
  });
  element.addEventListener("contextmenu", (event) => touching && event.preventDefault());
  // With a mouse as the primary pointer, Plotly would turn a swipe into a zoom.
  element.addEventListener("touchstart", (event) => event.stopPropagation(), {
    capture: true,
    passive: true,
  });
}
