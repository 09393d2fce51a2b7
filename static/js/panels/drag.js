/**
 * Tracks the pointer of `event` until it is released or canceled.
 * @param {PointerEvent} event @param {(event: PointerEvent) => void} onMove @param {() => void} onEnd
 */
export function startDrag(event, onMove, onEnd) {
  // Suppress the compatibility mouse events, which would start a Plotly zoom.
  event.preventDefault();
  event.stopPropagation();
  const controller = new AbortController();
  /** @param {"pointermove" | "pointerup" | "pointercancel"} type @param {(event: PointerEvent) => void} handler */
  const addListener = (type, handler) =>
    addEventListener(type, (next) => next.pointerId === event.pointerId && handler(next), {
      signal: controller.signal,
    });
  const endDrag = () => {
    controller.abort();
    onEnd();
  };
  addListener("pointermove", onMove);
  addListener("pointerup", endDrag);
  addListener("pointercancel", endDrag);
}

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Consumes an arrow key event and returns its pixel offset; null for other keys.
 * @param {KeyboardEvent} event
 */
export function consumeArrowKey(event) {
  const direction = ARROWS[event.key];
  if (!direction) return null;
  event.preventDefault();
  event.stopPropagation();
  return direction.map((component) => component * (event.shiftKey ? 30 : 6));
}
