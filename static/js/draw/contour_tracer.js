import { CELL_SIZE_PX, getMeshSize } from "./mesh.js";

/** Traces contours by marching squares and joins them into polylines, which stroke much faster. */
export class ContourTracer {
  /** @type {Map<number, {x: number, y: number, next: number[]}>} */
  #vertices = new Map();

  /** @param {import("./view.js").View} view */
  constructor(view) {
    const [columnCount, rowCount] = getMeshSize(view);
    this.columnCount = columnCount;
    this.rowCount = rowCount;
  }

  /**
   * Calls `visit` with the corners of each cell whose nodes differ in `zones`.
   * @param {Int16Array} zones −1 where there is no value @param {(corners: number[]) => void} visit
   */
  forEachBoundaryCell(zones, visit) {
    const { columnCount, rowCount } = this;
    for (let row = 0; row < rowCount - 1; row++) {
      for (let node = row * columnCount, end = node + columnCount - 1; node < end; node++) {
        const zone = zones[node];
        const below = node + columnCount;
        if (zone === zones[node + 1] && zone === zones[below] && zone === zones[below + 1])
          continue;
        if ((zone | zones[node + 1] | zones[below] | zones[below + 1]) < 0) continue;
        visit([node, node + 1, below + 1, below]);
      }
    }
  }

  /**
   * Adds one cell's contour segment. Contours with different `level` values share no vertices.
   * @param {number[]} corners
   * @param {(from: number, to: number) => number} findCrossing the fraction along an edge, or NaN
   */
  addCell(corners, findCrossing, level = 0) {
    const { columnCount } = this;
    // Each node has three vertex ids: horizontal edge, vertical edge and cell center.
    const baseId = 3 * level * columnCount * this.rowCount;
    const ends = [];
    let [sumX, sumY] = [0, 0];
    for (let side = 0; side < 4; side++) {
      const from = Math.min(corners[side], corners[(side + 1) % 4]);
      const isVertical = side % 2;
      const fraction = findCrossing(from, from + (isVertical ? columnCount : 1));
      if (Number.isNaN(fraction)) continue;
      const x = ((from % columnCount) + (isVertical ? 0 : fraction)) * CELL_SIZE_PX;
      const y = (Math.floor(from / columnCount) + (isVertical ? fraction : 0)) * CELL_SIZE_PX;
      const vertexId = baseId + 3 * from + isVertical;
      if (!this.#vertices.has(vertexId)) this.#vertices.set(vertexId, { x, y, next: [] });
      ends.push(vertexId);
      sumX += x;
      sumY += y;
    }
    if (ends.length === 2) this.#addEdge(ends[0], ends[1]);
    if (ends.length <= 2) return;
    const centerId = baseId + 3 * corners[0] + 2;
    this.#vertices.set(centerId, { x: sumX / ends.length, y: sumY / ends.length, next: [] });
    for (const end of ends) this.#addEdge(end, centerId);
  }

  /** @param {number} a @param {number} b */
  #addEdge(a, b) {
    this.#vertices.get(a)?.next.push(b);
    this.#vertices.get(b)?.next.push(a);
  }

  /**
   * Strokes the contours, and adds the layer's label near their top.
   * @param {import("./drawing_context.js").DrawingContext} drawing @param {LayerStyle} layer
   */
  draw(drawing, layer) {
    const vertices = [...this.#vertices];
    /** @type {number[]} */
    const pixels = [];
    // Trace open paths from their endpoints first; the remaining edges form closed loops.
    for (const [vertexId, { next }] of vertices)
      if (next.length % 2) this.#tracePath(vertexId, pixels);
    for (const [vertexId, { next }] of vertices)
      while (next.length) this.#tracePath(vertexId, pixels);
    drawing.tracePolyline(pixels);
    drawing.stroke(layer);
    const anchor = vertices[Math.floor(vertices.length / 10)]?.[1];
    if (anchor) drawing.addLabel(layer, [anchor.x, anchor.y]);
  }

  /**
   * Appends the path from vertex `start` to `pixels`, removing each edge that it traverses.
   * @param {number} start @param {number[]} pixels
   */
  #tracePath(start, pixels) {
    let [vertexId, vertex] = [start, this.#vertices.get(start)];
    while (vertex) {
      pixels.push(vertex.x, vertex.y);
      const to = vertex.next.pop() ?? -1;
      vertex = this.#vertices.get(to);
      vertex?.next.splice(vertex.next.indexOf(vertexId), 1);
      vertexId = to;
    }
    pixels.push(Number.NaN, Number.NaN);
  }
}
