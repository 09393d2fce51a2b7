/** Properties that hold coordinates or other numbers, nested or not. */
const NUMERIC_KEYS = new Set(
  "xy groups ids abc start end center scale axes powers coef z levels at size values".split(" "),
);

/** Decodes one connection's messages, in order; see app/lesson/delta_encoding.py. */
export class DeltaDecoder {
  /** @type {Map<number, any>} */
  #shared = new Map();

  /** @param {string} text @returns {any} */
  decode(text) {
    const { afresh: reset, shared = [], ...message } = JSON.parse(text);
    if (reset) this.#shared.clear();
    for (const [key, packed] of shared) this.#shared.set(key, this.#unpack(packed));
    return this.#resolve(message);
  }

  /** @param {any} packed */
  #unpack(packed) {
    if (typeof packed === "string") return packed;
    if (Array.isArray(packed)) return Float64Array.from(packed);
    if ("base" in packed) {
      const array = this.#shared.get(packed.base).slice();
      for (let i = 0; i < packed.at.length; i++) array[packed.at[i]] = packed.to[i] ?? Number.NaN;
      return array;
    }
    const ArrayType = packed.f4 ? Float32Array : Float64Array;
    return interleaveColumns((packed.f4 ?? packed.f8).map(decodeBase64), ArrayType);
  }

  /** @param {any} value @returns {any} */
  #resolve(value) {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((item) => this.#resolve(item));
    if ("$" in value) return this.#shared.get(value.$);
    for (const key in value) {
      const item = this.#resolve(value[key]);
      value[key] =
        NUMERIC_KEYS.has(key) && Array.isArray(item) && !item[0]?.kind
          ? flattenNumbers(item)
          : item;
    }
    return value;
  }
}

/** Flattens `nested`. null, which encodes NaN or infinity, becomes NaN. @param {any[]} nested */
const flattenNumbers = (nested) =>
  Float64Array.from(nested.flat(2), (value) => value ?? Number.NaN);

/** @param {string} base64 */
function decodeBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

/** @param {ArrayBuffer[]} columns @param {typeof Float32Array | typeof Float64Array} ArrayType */
function interleaveColumns(columns, ArrayType) {
  const width = columns.length;
  const rows = new Float64Array((width * columns[0].byteLength) / ArrayType.BYTES_PER_ELEMENT);
  columns.forEach((buffer, j) => {
    const column = new ArrayType(buffer);
    for (let i = 0; i < column.length; i++) rows[i * width + j] = column[i];
  });
  return rows;
}
