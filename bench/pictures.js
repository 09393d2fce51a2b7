// Evaluated in a lesson page: plays or drags, and counts the distinct frames rendered.
(() => {
  const { player, panelGrid, renderProgress } = window.shell;
  const WARM_UP_MS = 250;
  const nextAnimationFrame = () => new Promise(requestAnimationFrame);
  const painted = new Set(); // sequence numbers that were rendered, not superseded
  const isRendered = (pictures, i) => {
    const { order } = pictures[i];
    const next = pictures.find((later) => later.order > order)?.order ?? renderProgress.submitted + 1;
    return [...painted].some((number) => number >= order && number < next);
  };
  renderProgress.advanced.on((number) => window.onPicture !== undefined && painted.add(number));

  /** Calls `action` on each animation frame, and returns the frame rate after WARM_UP_MS. */
  async function measureFrameRate(seconds, action) {
    const start = performance.now() + WARM_UP_MS;
    window.pictures = [];
    painted.clear();
    window.onPicture = (frame) => {
      const time = performance.now();
      const picture = { time, frame, scene: player.client.scene, order: renderProgress.submitted };
      // The last warm-up frame is the reference for the first measured frame.
      if (time < start) window.pictures = [picture];
      else if (frame !== window.pictures.at(-1)?.frame) window.pictures.push(picture);
    };
    while (performance.now() < start + 1000 * seconds) {
      action();
      await nextAnimationFrame();
    }
    window.onPicture = null;
    const end = performance.now();
    for (const { submitted } = renderProgress; renderProgress.completed < submitted; ) await nextAnimationFrame();
    return computeFrameRate(window.pictures, start, end);
  }
  player.drawRequested.on(({ frame }) => window.onPicture?.(frame));

  const hashCache = new WeakMap();
  function hashNumbers(numbers) {
    const words = new Int32Array(numbers.buffer, numbers.byteOffset, numbers.byteLength / 4);
    const mix = (sum, word) => (Math.imul(sum, 16777619) ^ word ^ (sum >>> 15)) | 0;
    if (!hashCache.has(numbers)) hashCache.set(numbers, words.reduce(mix, 1));
    return hashCache.get(numbers);
  }

  /** Returns every plot's static and per-frame layers. */
  const listPlots = ({ scene, frame }) =>
    Object.entries(scene.panels)
      .filter(([, panel]) => "x" in panel)
      .map(([name, plot]) => ({ name, layers: [...plot.layers, ...(frame.layers[name] ?? [])] }));

  /** Returns distinct frames per second. A duplicate frame counts in neither frames nor time. */
  function computeFrameRate(pictures, start, end) {
    const replacer = (_, value) => (value instanceof Float64Array ? hashNumbers(value) : value);
    const keys = pictures.map((picture) => JSON.stringify(listPlots(picture), replacer));
    let [distinctCount, elapsedMs] = [0, end - start];
    pictures.forEach(({ time }, i) => {
      if (time < start) return;
      if (keys[i] !== keys[i - 1]) distinctCount += isRendered(pictures, i);
      else elapsedMs -= time - Math.max(pictures[i - 1].time, start);
    });
    return distinctCount && (1000 * distinctCount) / elapsedMs;
  }

  // Stopping at the last tick is a one-time cost in a long run. To exclude it, `lastTick` is raised
  // by one, and the player is suspended at tick 0 until that frame is drawn.
  player.drawRequested.on(() => {
    if (!Object.hasOwn(player, "lastTick")) return;
    player.suspended = player.tick === player.lastTick - 1;
    if (player.suspended) player.tick = 0;
  });

  /** Plays in a loop, by default at one tick per animation frame. */
  function loop(on, speed = 60 / player.client.scene.timeline.rate) {
    delete player.lastTick;
    player.suspended = false;
    player.speed = speed;
    if (!on) return player.step(0);
    player.play();
    Object.defineProperty(player, "lastTick", { value: player.lastTick + 1, configurable: true });
  }

  async function play(seconds) {
    loop(true);
    const rate = await measureFrameRate(seconds, () => {});
    loop(false);
    return rate;
  }

  /** Returns animation frames per second at the lesson's default rate, excluding dropped frames. */
  async function watch(seconds) {
    loop(true, 1);
    const samples = [];
    await measureFrameRate(seconds, () => samples.push({ time: performance.now(), order: renderProgress.submitted }));
    loop(false);
    const counted = samples.filter(({ time }) => time >= samples[0].time + WARM_UP_MS);
    const dropped = counted.filter(({ order }, i) => i && order > counted[i - 1].order && !isRendered(counted, i));
    return (1000 * (counted.length - 1 - dropped.length)) / (counted.at(-1).time - counted[0].time);
  }

  /** Returns the page position of a handle, else of a movable row, else null. */
  function grip() {
    const handle = document.querySelector("#panels .handle")?.getBoundingClientRect();
    if (handle) return [handle.x + handle.width / 2, handle.y + handle.height / 2];
    const panel = panelGrid.plots.find(({ plot, rowLayers }) => plot.editing && rowLayers.length);
    if (!panel) return null;
    const [x, y] = panel.view.project(panel.rowLayers[0].xy);
    const { left, top } = panel.canvasProxy.element.getBoundingClientRect();
    return [left + x, top + y];
  }

  let phase = 0;
  /**
   * Drags along a non-repeating curve, to avoid scene cache hits. A handle that only seeks has one
   * frame per tick, so it sweeps the timeline instead.
   */
  function drag([x, y], seconds) {
    const name = document.querySelector("#panels .handle")?.closest(".panel").dataset.panel;
    const panel = panelGrid.panels.get(name);
    const handle = panel && [...panel.plot.layers, ...panel.frameLayers].find((l) => l.kind === "handle");
    const box = handle?.sets?.includes("timeline") && panel.canvasProxy.element.getBoundingClientRect();
    const { values } = player.client.scene.timeline;
    const [first, last] = box ? [0, -1].map((i) => panel.view.project([values.at(i), 1])[0]) : [];
    const stride = Math.max(0.03, 1.5 / player.lastTick);
    return measureFrameRate(seconds, () => {
      phase += 0.15;
      let [clientX, clientY] = [x + 50 * Math.sin(phase), y + 50 * Math.sin(Math.SQRT2 * phase)];
      if (box) clientX = box.left + first + (last - first) * Math.abs((((phase / 0.15) * stride) % 2) - 1);
      dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, clientX, clientY }));
    });
  }

  window.bench = { loop, play, watch, grip, drag, listPlots, painted };
})();
