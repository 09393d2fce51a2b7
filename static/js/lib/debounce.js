/** Runs a callback once `delayMs` has passed without another `schedule` call. */
export class Debouncer {
  #deadline = 0;
  #timer = 0;
  /** @type {(() => void) | null} */
  #callback = null;

  /** @param {number} delayMs milliseconds */
  constructor(delayMs) {
    this.delayMs = delayMs;
  }

  /**
   * Replaces the pending callback. The timer is reused, since a drag calls this on every frame.
   * @param {() => void} callback
   */
  schedule(callback) {
    this.#callback = callback;
    this.#deadline = performance.now() + this.delayMs;
    this.#timer ||= window.setTimeout(() => this.#checkDeadline(), this.delayMs);
  }

  cancel() {
    this.#callback = null;
  }

  #checkDeadline() {
    const remainingMs = this.#deadline - performance.now();
    this.#timer =
      remainingMs >= 1 ? window.setTimeout(() => this.#checkDeadline(), remainingMs) : 0;
    if (!this.#timer) this.#callback?.();
  }
}
