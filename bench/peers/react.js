// Playback baseline: redraws the frames that Fitscope just rendered with Plotly.react. Traces are
// built before timing starts; labels, cards and narration are omitted.
(async () => {
  const { CELL_SIZE_PX, sampleField } = await import("/static/js/draw/mesh.js");
  const COLORS = ["#0072b2", "#d36a00", "#00916a", "#bf5596", "#3aa3dd", "#9a8400", "#7a4b2a"];
  const NODES = 40;
  const color = (name) => COLORS[name] ?? "#555";
  const makeRange = (count) => Array.from({ length: count }, (_, i) => i);
  const splitCoordinates = (xy) => ({ x: xy.filter((_, i) => i % 2 === 0), y: xy.filter((_, i) => i % 2) });
  const line = (xy, layer) => ({
    ...splitCoordinates(xy),
    mode: "lines",
    line: { color: color(layer.color) },
  });

  function sampleGrid(source, view) {
    const size = CELL_SIZE_PX * (NODES - 1);
    const unproject = (at, axis) => view.unproject((at / size) * (axis ? view.height : view.width), axis);
    const values = sampleField(source, { width: size, height: size, key: `peer${view.key}`, unproject });
    const [x, y] = [0, 1].map((axis) => makeRange(NODES).map((i) => unproject(CELL_SIZE_PX * i, axis)));
    return { x, y, z: makeRange(NODES).map((i) => [...values.slice(i * NODES, (i + 1) * NODES)]) };
  }

  const joinSpans = ({ start, end }, corners) =>
    makeRange(start.length / 2).flatMap((i) => {
      const [from, to] = [start, end].map((xy) => xy.slice(2 * i, 2 * i + 2));
      return [...corners(from, to), null, null];
    });

  const makeMarkerTrace = (layer) => ({
    ...splitCoordinates(layer.xy),
    mode: "markers",
    marker: { size: 5, color: layer.groups ? Array.from(layer.groups, color) : color(layer.color) },
  });

  const TRACES = {
    points: makeMarkerTrace,
    handle: makeMarkerTrace,
    line: (layer) => line(layer.xy.slice(0, 2 * (layer.upto ?? layer.xy.length) + 2), layer),
    segments: (layer) =>
      line(
        joinSpans(layer, (a, b) => [...a, ...b]),
        layer,
      ),
    bars: (layer) =>
      line(
        joinSpans(layer, (a, b) => [...a, a[0], b[1], ...b, b[0], a[1], ...a]),
        layer,
      ),
    rule(layer, { ranges: [xs, ys] }) {
      const [a, b, c] = layer.abc;
      const ends = b ? xs.map((x) => [x, -(a * x + c) / b]) : ys.map((y) => [-c / a, y]);
      return line(ends.flat(), layer);
    },
    ellipse(layer) {
      const { center, axes } = layer;
      const at = (t) =>
        [0, 1].map((i) => center[i] + Math.cos(t) * axes[i] + Math.sin(t) * axes[i + 2]);
      return line(
        makeRange(49).flatMap((i) => at((i * Math.PI) / 24)),
        layer,
      );
    },
    field: ({ scores }, view) => ({ type: "heatmap", showscale: false, ...sampleGrid(scores[0], view) }),
    contours: ({ source, levels }, view) => ({
      type: "contour",
      showscale: false,
      ncontours: levels.length,
      contours: { coloring: "lines" },
      ...sampleGrid(source, view),
    }),
  };

  /** Creates a chart over a 2-D plot, with the same size and ranges. */
  function createChart({ view, body }, overlay) {
    const { left, top, width, height } = body.getBoundingClientRect();
    const element = overlay.appendChild(document.createElement("div"));
    element.style.cssText = `position:absolute;left:${left}px;top:${top}px`;
    const axis = (i) => ({ range: [...view.ranges[i]], type: view.logAxes[i] ? "log" : "linear" });
    const margin = { l: 50, r: 10, t: 4, b: 40 };
    const layout = { width, height, margin, showlegend: false, xaxis: axis(0), yaxis: axis(1) };
    return { element, view, layout };
  }

  /** Returns frames per second, and the point counts of Plotly and Fitscope in the last frame. */
  window.bench.peer = async (seconds, type) => {
    const overlay = document.body.appendChild(document.createElement("div"));
    overlay.style.cssText = "position:fixed;inset:0;background:white;z-index:99";
    const flat = [...window.shell.panelGrid.panels].filter(([, { plot }]) => plot && !plot.z);
    const charts = new Map(flat.map(([name, panel]) => [name, createChart(panel, overlay)]));
    const traceCache = new Map(); // a static layer reuses its trace, so Plotly can skip it
    const getTrace = (layer, view) => {
      if (!traceCache.has(layer)) traceCache.set(layer, { type, ...TRACES[layer.kind](layer, view) });
      return traceCache.get(layer);
    };
    const frames = window.pictures.slice(0, 8).map((picture) =>
      window.bench
        .listPlots(picture)
        .filter(({ name }) => charts.has(name))
        .map(({ name, layers }) => {
          const chart = charts.get(name);
          const drawn = layers.filter(({ kind }) => kind in TRACES);
          return { ...chart, traces: drawn.map((layer) => getTrace(layer, chart.view)) };
        }),
    );
    const show = async (i) => {
      const plots = frames[i % frames.length];
      await Promise.all(plots.map((plot) => Plotly.react(plot.element, plot.traces, plot.layout)));
      await new Promise(requestAnimationFrame);
    };
    await show(0);
    const start = performance.now();
    let count = 0;
    while (performance.now() - start < 1000 * seconds) await show(++count);
    const rate = (1000 * count) / (performance.now() - start);
    const drawnTraces = [...charts.values()].flatMap(({ element }) => element.calcdata ?? []);
    const points = drawnTraces.filter(([{ trace }]) => trace.mode === "markers").map((c) => c.length);
    const wanted = window.bench
      .listPlots(window.pictures[count % frames.length])
      .flatMap(({ name, layers }) => (charts.has(name) ? layers : []))
      .filter(({ kind }) => TRACES[kind] === makeMarkerTrace)
      .map(({ xy }) => xy.length / 2);
    for (const { element } of charts.values()) Plotly.purge(element);
    overlay.remove();
    const sum = (counts) => counts.reduce((a, b) => a + b, 0);
    return { rate, points: sum(points), wanted: sum(wanted) };
  };
})();
