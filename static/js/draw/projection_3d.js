import { View } from "./view.js";

const HALF_HEIGHT = 0.62; // of the bounding box, whose x and y span −1 to 1

/** An orthographic projection of a 3-D plot by azimuth and elevation. It needs no WebGL. */
export class Projection3D extends View {
  dimensions = 3;

  /** @param {Plot} plot @param {number} width @param {number} height @param {Pair} angles */
  constructor(plot, width, height, angles) {
    super(plot, width, height);
    this.axes = [plot.x, plot.y, /** @type {Axis} */ (plot.z)];
    this.azimuth = angles[0];
    this.elevation = angles[1];
    const projectedHeight =
      2 * (HALF_HEIGHT * Math.cos(this.elevation) + Math.SQRT2 * Math.sin(this.elevation));
    this.zoom = Math.min((width - 70) / 2.9, (height - 22) / projectedHeight);
    this.key = [width, height, angles, this.axes.map((axis) => axis.range)].join();
  }

  /**
   * Returns the screen x, y and depth (larger is nearer) of a normalized point.
   * @param {number[]} point each coordinate from −1 to 1
   */
  projectNormalized([x, y, z]) {
    const horizontal = x * Math.cos(this.azimuth) - y * Math.sin(this.azimuth);
    const depth = x * Math.sin(this.azimuth) + y * Math.cos(this.azimuth);
    const vertical = z * HALF_HEIGHT * Math.cos(this.elevation) + depth * Math.sin(this.elevation);
    return [
      this.width / 2 + horizontal * this.zoom,
      this.height / 2 - 10 - vertical * this.zoom,
      -depth,
    ];
  }

  /** @param {number[]} point in the plot's units */
  normalizePoint(point) {
    return this.axes.map(({ range: [low, high] }, i) => (2 * (point[i] - low)) / (high - low) - 1);
  }

  /** @param {ArrayLike<number>} coordinates */
  project(coordinates) {
    const pixels = new Float64Array((coordinates.length / 3) * 2);
    const center = this.projectNormalized([0, 0, 0]);
    for (let i = 0; i < pixels.length; i++) pixels[i] = center[i & 1];
    // The projection is linear, so the axes' contributions are summed.
    this.axes.forEach(({ range: [low, high] }, axis) => {
      const [x, y] = this.projectNormalized([0, 1, 2].map((other) => Number(other === axis)));
      for (let i = 0; 2 * i < pixels.length; i++) {
        const position = (2 * (coordinates[3 * i + axis] - low)) / (high - low) - 1;
        const shift = Math.abs(position) > 1.3 ? Number.NaN : position;
        pixels[2 * i] += shift * (x - center[0]);
        pixels[2 * i + 1] += shift * (y - center[1]);
      }
    });
    return pixels;
  }

  /**
   * Draws the base grid, the z axis and their labels.
   * @param {import("./drawing_context.js").DrawingContext} drawing
   */
  drawBox(drawing) {
    const { context } = drawing;
    /** @param {number[]} from @param {number[]} to */
    const traceEdge = (from, to) => {
      const [[x0, y0], [x1, y1]] = [this.projectNormalized(from), this.projectNormalized(to)];
      context.moveTo(x0, y0);
      context.lineTo(x1, y1);
    };
    const [frontX, frontY] = [Math.sin(this.azimuth), Math.cos(this.azimuth)].map((v) =>
      v > 0 ? -1 : 1,
    );
    const [left] = [
      [-frontX, frontY],
      [frontX, -frontY],
    ].sort((a, b) => this.projectNormalized([...a, 0])[0] - this.projectNormalized([...b, 0])[0]);
    context.beginPath();
    for (const position of [-1, -0.5, 0, 0.5, 1]) {
      traceEdge([position, -1, -1], [position, 1, -1]);
      traceEdge([-1, position, -1], [1, position, -1]);
    }
    traceEdge([...left, -1], [...left, 1]);
    drawing.stroke({ color: "faint", width: 1 });

    /** @type {((position: number, outset: number) => number[])[]} */
    const labelPositions = [
      (position, outset) => [position, frontY * outset, -1],
      (position, outset) => [frontX * outset, position, -1],
      (position, outset) => [left[0] * (0.9 + outset / 6), left[1] * (0.9 + outset / 6), position],
    ];
    this.axes.forEach(({ label, ticks, range: [low, high] }, i) => {
      for (const [value, text] of ticks ?? computeEndTicks(low, high)) {
        const [x, y] = this.projectNormalized(
          labelPositions[i]((2 * (value - low)) / (high - low) - 1, 1.17),
        );
        drawing.labels.push({ x, y, text, color: "muted", centered: true, weight: 400 });
      }
      const [x, y] = this.projectNormalized(i < 2 ? labelPositions[i](0, 1.35) : [...left, 1.2]);
      drawing.labels.push({ x, y, text: label, color: "ink", centered: true });
    });
  }
}

/**
 * Returns a round tick value near each end of the range, inset from the corners.
 * @param {number} low @param {number} high @returns {[number, string][]}
 */
function computeEndTicks(low, high) {
  const length = high - low;
  const power = 10 ** Math.floor(Math.log10(length / 4));
  const unit = power * ([5, 2].find((multiple) => multiple * power <= length / 4) ?? 1);
  const ends = [Math.ceil((low + length / 12) / unit), Math.floor((high - length / 12) / unit)];
  const [size, suffix] = unit >= 1e5 && unit < 1e9 ? [1e6, "M"] : [1, ""];
  return ends.map((count) => {
    const text = String(Number(((count * unit) / size).toPrecision(12))).replaceAll("-", "−");
    return [count * unit, count ? text + suffix : text];
  });
}
