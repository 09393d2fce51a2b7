// JSON values in Web Storage. If the browser denies access or the quota is exceeded, a value is
// held in memory for the lifetime of the page.

export class JsonStorage {
  /** @type {Map<string, string>} values that could not be written */
  #unsaved = new Map();

  /** @param {"localStorage" | "sessionStorage"} area @param {string} prefix of every key */
  constructor(area, prefix) {
    this.area = area;
    this.prefix = prefix;
  }

  /** @param {string} key @returns {any} null if the value is absent or unreadable */
  read(key) {
    try {
      return JSON.parse(
        this.#unsaved.get(key) ?? window[this.area].getItem(this.prefix + key) ?? "null",
      );
    } catch {
      return null;
    }
  }

  /** @param {string} key @param {unknown} value null deletes the key */
  write(key, value) {
    const text = JSON.stringify(value);
    try {
      if (value === null) window[this.area].removeItem(this.prefix + key);
      else window[this.area].setItem(this.prefix + key, text);
      this.#unsaved.delete(key);
    } catch {
      this.#unsaved.set(key, text);
    }
  }
}
