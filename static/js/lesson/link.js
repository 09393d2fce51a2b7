// A link's fragment is "<format>.<the experiment as JSON, deflated, in base64url>". It holds every
// value, so changed defaults do not affect it. The deflate checksum detects corruption.

const FORMAT = "1";
const MAX_DECODED_LENGTH = 2_000_000;

// A common string is encoded as a backtick and one character for its index here. Stored links
// depend on these indexes: only append, up to 94 entries.
const DICTIONARY =
  `n noise balance seed degree penalty none l1 l2 elastic_net lam l1_ratio standardize
solver batch sgd minibatch newton optimizer plain normalized momentum adam learning_rate schedule
constant decay batch_size max_steps view threshold loss cross_entropy squared shuffle pocket
covariance shared algorithm lloyd init random kmeans++ first_k textbook norms
least-squares gradient-descent overfitting regularization logistic-regression precision-recall
perceptron fisher-lda gaussian-discriminant naive-bayes compare-classifiers k-means penguins
faithful iris blobs moons circles correlated line per_class unbiased pooled within query_x query_y
smooth_prior alpha prior set_prior picked_row max_samples step_length start_w start_b race compare
correlation held_out resample folds stretch own_table features target positive`.split(/\s/);
const FIRST_CHAR_CODE = 33;
const STRING_OR_CODE = /"[^"\\]*(?:\\.[^"\\]*)*"|`./g;

/** @typedef {{state: LessonState, at: number}} SavedExperiment */

/** Delta-encodes the row ids, which compresses better. @param {RowChange[]} rows */
const packRows = (rows) => rows.map(({ id, values }, i) => [id - (rows[i - 1]?.id ?? 0), values]);

/** @param {[number, RowChange["values"]][]} rows @returns {RowChange[]} */
function unpackRows(rows) {
  let id = 0;
  return rows.map(([idDelta, values]) => {
    id += idDelta;
    return { id, values };
  });
}

/** @param {SavedExperiment} saved */
function serializeExperiment({ state, at }) {
  const { format, lesson, preset, source, seed, controls, options, rows, edits } = state;
  const changes = edits.map((edit) => [edit.at, edit.controls, packRows(edit.rows), edit.moves]);
  const fields = [format, lesson, preset, source, seed, controls, options, packRows(rows), changes];
  return JSON.stringify([at, ...fields]).replace(STRING_OR_CODE, (string) => {
    const index = DICTIONARY.indexOf(string.slice(1, -1));
    return index < 0 ? string : `\`${String.fromCharCode(FIRST_CHAR_CODE + index)}`;
  });
}

/** @param {string} text @returns {SavedExperiment} */
function parseExperiment(text) {
  const json = text.replace(STRING_OR_CODE, (token) =>
    token[0] === "`" ? JSON.stringify(DICTIONARY[token.charCodeAt(1) - FIRST_CHAR_CODE]) : token,
  );
  const [at, format, lesson, preset, source, seed, controls, options, rows, changes] =
    JSON.parse(json);
  const edits = changes.map((/** @type {any[]} */ [at, controls, rows, moves]) => {
    return { at, controls, rows: unpackRows(rows), moves };
  });
  const data = { source, options, rows: unpackRows(rows) };
  return { state: { format, lesson, preset, controls, ...data, seed, edits }, at };
}

/** @param {SavedExperiment} saved */
export async function encodeFragment(saved) {
  const stream = new Blob([serializeExperiment(saved)]).stream();
  const packed = new Response(stream.pipeThrough(new CompressionStream("deflate")));
  const bytes = new Uint8Array(await packed.arrayBuffer());
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `${FORMAT}.${text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws if `fragment` is corrupt. @param {string} fragment @returns {Promise<SavedExperiment>} */
export async function decodeFragment(fragment) {
  const [format, text] = fragment.split(".");
  if (format !== FORMAT) throw new Error(`Unknown link format: ${format}`);
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let unpacked = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    unpacked += chunk.value;
    if (unpacked.length > MAX_DECODED_LENGTH)
      throw new Error(`Decoded link exceeds ${MAX_DECODED_LENGTH} characters`);
  }
  return parseExperiment(unpacked);
}
