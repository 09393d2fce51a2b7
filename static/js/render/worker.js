// Paints the canvas stacks at most once per animation frame. Newer commands replace older ones.

import { setTheme } from "../draw/palette.js";
import { Projection3D } from "../draw/projection_3d.js";
import { View } from "../draw/view.js";
import { CanvasStack } from "./canvas_stack.js";
import { applyCommandDelta } from "./command_delta.js";

/** @typedef {import("./layer_scheduler.js").RenderCommand} RenderCommand */

/** @type {Map<number, {stack: CanvasStack, received: RenderCommand}>} */
const targetsById = new Map();
/** @type {Map<number, RenderCommand>} */
let pendingCommands = new Map();
let latestSequence = 0;
/** @type {Map<number, import("../draw/labels.js").PlacedLabel[]>} by canvas stack id, for the main thread's overlay */
const numericLabels = new Map();

function paintPending() {
  const [batch, sequence] = [pendingCommands, latestSequence];
  pendingCommands = new Map();
  for (const [id, command] of batch) targetsById.get(id)?.stack.submit(command);
  postMessage({ sequence, numericLabels });
  numericLabels.clear();
}

addEventListener("message", ({ data: { createdId, canvases, removedId, sequence, commands } }) => {
  if (canvases) {
    const stack = new CanvasStack((labels) => numericLabels.set(createdId, labels), canvases);
    targetsById.set(createdId, { stack, received: {} });
  }
  targetsById.delete(removedId);
  if (!commands) return;
  if (!pendingCommands.size) requestAnimationFrame(paintPending);
  latestSequence = sequence;
  for (const [id, delta] of commands) {
    const received = targetsById.get(id)?.received ?? {};
    const command = applyCommandDelta(delta, received);
    Object.assign(received, command);
    if (command.settings) {
      const { view, theme } = command.settings;
      // Structured cloning drops the prototype.
      Object.setPrototypeOf(view, (view.dimensions === 3 ? Projection3D : View).prototype);
      setTheme(theme);
    }
    pendingCommands.set(id, { ...pendingCommands.get(id), ...command });
  }
});
