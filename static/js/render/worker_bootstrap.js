// Painting is half of a frame's cost, so it runs in a worker. A lesson page loads this module
// first, because starting the worker takes as long as loading the other modules.
export const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
