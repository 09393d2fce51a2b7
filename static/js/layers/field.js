import { ContourTracer } from "../draw/contour_tracer.js";
import { sampleField, tintNode } from "../draw/mesh.js";
import { getPackedColor } from "../draw/palette.js";

/** @typedef {import("../draw/view.js").View} View */

/** @type {{layer: FieldLayer, view: View, scores: Numbers[], predictions: Int16Array} | undefined} */
let cached;
let [zeros, maxScores] = [new Float64Array(), new Float64Array()];

/** @param {Int16Array} predictions @param {Numbers} maxScore the running maximum @param {Numbers} score @param {number} k */
function updateArgmax(predictions, maxScore, score, k) {
  for (let node = 0; node < maxScore.length; node++) {
    if (score[node] <= maxScore[node]) continue;
    predictions[node] = Number.isNaN(score[node] - maxScore[node]) ? -1 : k;
    maxScore[node] = score[node];
  }
}

/**
 * Returns each class's score at each node, and the argmax class at each node.
 * @param {View} view @param {FieldLayer} layer
 */
function classifyNodes(view, layer) {
  // Cached, because the fill and the boundary use the same result.
  if (cached?.layer === layer && cached.view === view) return cached;
  const scores = layer.scores.map((source) => sampleField(source, view));
  const nodeCount = scores[0].length;
  if (zeros.length !== nodeCount)
    [zeros, maxScores] = [new Float64Array(nodeCount), new Float64Array(nodeCount)];
  if (scores.length === 1) scores.unshift(zeros);
  const predictions = new Int16Array(nodeCount);
  maxScores.set(scores[0]);
  for (let k = 1; k < scores.length; k++) updateArgmax(predictions, maxScores, scores[k], k);
  cached = { layer, view, scores, predictions };
  return cached;
}

/** @param {Int32Array} pixels @param {View} view @param {FieldLayer} layer */
export function tintField(pixels, view, layer) {
  const { scores, predictions } = classifyNodes(view, layer);
  const colors = Int32Array.from(scores, (_, k) => getPackedColor(k));
  const { soft } = layer;
  for (let node = 0; node < predictions.length; node++) {
    const prediction = predictions[node];
    if (prediction < 0) continue;
    tintNode(
      pixels,
      node,
      colors[prediction],
      soft ? 0.3 * computeConfidence(scores, prediction, node) : 0.13,
    );
  }
}

/**
 * Returns the predicted class's softmax probability, rescaled from [1 / class count, 1] to [0, 1].
 * @param {Numbers[]} scores @param {number} prediction @param {number} node
 */
function computeConfidence(scores, prediction, node) {
  const maxScore = scores[prediction][node];
  let expSum = 1;
  for (let k = 0; k < scores.length; k++) {
    const scoreGap = maxScore - scores[k][node];
    // A larger score gap has no visible effect on the pixel.
    if (k !== prediction && scoreGap < 7) expSum += Math.exp(-scoreGap);
  }
  return (scores.length / expSum - 1) / (scores.length - 1);
}

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {FieldLayer} layer */
export function drawField(drawing, layer) {
  if (!layer.width) return;
  const { scores, predictions } = classifyNodes(drawing.view, layer);
  /** @param {number} from @param {number} to */
  const findCrossing = (from, to) => {
    const [first, second] = [scores[predictions[from]], scores[predictions[to]]];
    const margin = first[from] - second[from];
    return first === second ? Number.NaN : margin / (margin + second[to] - first[to]);
  };
  const tracer = new ContourTracer(drawing.view);
  tracer.forEachBoundaryCell(predictions, (corners) => tracer.addCell(corners, findCrossing));
  tracer.draw(drawing, layer);
}
