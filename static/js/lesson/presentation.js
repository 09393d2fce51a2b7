import { Signal } from "../lib/signal.js";
import { renderProgress } from "../render/canvas_proxy.js";

/** @typedef {{scene: Scene, frame: Frame, position: number}} PresentedFrame */

/**
 * Returns a signal that emits each frame once the worker has painted it. Every number on the page
 * is written from this signal, in one task, so that all of them belong to the same step.
 * @param {import("./editor.js").Editor} editor
 */
export function createPresentationSignal({ player, lessonChanged }) {
  /** @type {Signal<PresentedFrame>} */
  const presented = new Signal();
  /** @type {(PresentedFrame & {sequence: number})[]} */
  let pending = [];
  const emitLatestPainted = () => {
    const latest = pending.findLast(({ sequence }) => sequence <= renderProgress.completed);
    pending = pending.filter(({ sequence }) => sequence > renderProgress.completed);
    if (latest) presented.emit(latest);
  };
  player.drawRequested.on(({ frame }) => {
    const { scene } = player.client;
    if (scene)
      pending.push({ scene, frame, position: player.position, sequence: renderProgress.submitted });
    emitLatestPainted();
  });
  renderProgress.advanced.on(emitLatestPainted);
  lessonChanged.on(() => {
    pending = [];
  });
  return presented;
}
