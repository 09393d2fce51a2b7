import { DeltaDecoder } from "../lib/delta_decoder.js";
import { ROOT_URL } from "../lib/dom.js";
import { Signal } from "../lib/signal.js";
import { ReconnectingSocket } from "../lib/socket.js";
import { t } from "../lib/text.js";
import { splitTable } from "./table_chunks.js";
import { loadStateTable, USER_TABLE_SOURCE } from "./table_store.js";

const BATCH_SIZE = 20;
const CACHE_RADIUS = 400; // frames on either side of the playhead

/** @typedef {"scene" | "frames" | "table" | "export"} RequestType */

/**
 * Fetches a state's scene and frames. At most one request is in flight; newer states replace older.
 */
export class SceneClient {
  socket = new ReconnectingSocket("ws/lesson");
  /** @type {Scene | null} */
  scene = null;
  /** @type {Map<number, Frame>} */
  frames = new Map();
  /** @type {Signal<Scene & {first: number}>} */
  sceneArrived = new Signal();
  framesArrived = new Signal();
  /** @type {Signal<{code: string, field: string, message: string}>} */
  requestFailed = new Signal();

  #decoder = new DeltaDecoder();
  /** @type {LessonState | null} */
  #state = null;
  #stale = false;
  #workingEnabled = false;
  /** @type {RequestType | "store" | null} */
  #pendingType = null;
  #sceneId = 0;
  #requestedRange = [0, 0, 0];
  /** @type {{id: string, chunks: Iterator<object>} | null} the table uploaded on this connection */
  #table = null;
  /** @type {LessonState | null} a state whose table is not stored in this browser */
  #missingTableState = null;
  /** @type {{request: object, resolve: (file: ExportedFile) => void, reject: (e: Error) => void}[]} */
  #exports = [];

  /** @param {() => number} getPosition returns the playhead position */
  constructor(getPosition) {
    this.getPosition = getPosition;
    this.socket.opened.on(() => {
      // The server is stateless, so a new connection requests the scene again.
      this.#decoder = new DeltaDecoder();
      this.#pendingType = null;
      this.#table = null;
      this.#stale = true;
      this.#sendNextRequest();
    });
    this.socket.closed.on(() => {
      for (const { reject } of this.#exports.splice(0)) reject(new Error(t("page.offline")));
    });
    this.socket.received.on((text) => this.#handleReply(this.#decoder.decode(text)));
  }

  /** Whether `scene` belongs to the latest state. */
  get isCurrent() {
    return !this.#stale && this.#pendingType !== "scene";
  }

  /** Whether the latest state refers to a table that is not stored in this browser. */
  get isTableMissing() {
    return this.#missingTableState !== null;
  }

  /** @param {LessonState} state */
  load(state) {
    this.#state = state;
    this.#missingTableState = null;
    this.#stale = true;
    this.#sendNextRequest();
  }

  /** Discards the scene and invalidates any pending response. */
  clear() {
    this.#sceneId++;
    this.scene = null;
    this.frames.clear();
  }

  /**
   * Sets whether frames include their working tables, and reloads the scene.
   * @param {boolean} enabled
   */
  setWorkingEnabled(enabled) {
    this.#workingEnabled = enabled;
    if (this.#state) this.load(this.#state);
  }

  /**
   * Fetches the frames from `tick` to `tick + ahead`, then back to `tick - behind`.
   * @param {number} tick @param {number} ahead
   */
  requestFrames(tick, ahead, behind = 0) {
    this.#requestedRange = [tick, tick + ahead, Math.max(tick - behind, 0)];
    this.#sendNextRequest();
  }

  /**
   * Requests an export of the latest scene. Rejects with the server's error message.
   * @param {ExportKind} what @param {number} tick @param {string} [track] one of `scene.tracks`
   * @returns {Promise<ExportedFile>}
   */
  requestExport(what, tick, track) {
    return new Promise((resolve, reject) => {
      if (!this.socket.isOpen) return reject(new Error(t("page.offline")));
      this.#exports.push({
        request: { what, tick, track, server: ROOT_URL.href },
        resolve,
        reject,
      });
      this.#sendNextRequest();
    });
  }

  #sendNextRequest() {
    if (this.#pendingType || !this.socket.isOpen || !this.#state) return;
    if (this.#stale) {
      if (this.#sendTable(this.#state)) return;
      this.#stale = false;
      this.#requestedRange = [0, -1, 0];
      const state = { ...this.#state, options: { ...this.#state.options, table: undefined } };
      this.#sendRequest("scene", {
        id: ++this.#sceneId,
        state,
        at: this.getPosition(),
        working: this.#workingEnabled,
      });
    } else if (this.#exports.length) {
      this.#sendRequest("export", { id: this.#sceneId, ...this.#exports[0].request });
    } else if (this.scene?.id === this.#sceneId) {
      const missing = this.#findMissingFrames(this.scene.timeline.at.length - 1);
      if (missing) this.#sendRequest("frames", { id: this.#sceneId, ...missing });
    }
  }

  /**
   * Returns the next range of frames to request, or null.
   * @param {number} lastTick the timeline's last tick
   */
  #findMissingFrames(lastTick) {
    const [tick, to, from] = this.#requestedRange;
    // After a seek only one frame is needed, which has lower latency than a batch.
    const count = tick === to ? 1 : BATCH_SIZE;
    for (let at = tick; at <= Math.min(to, lastTick); at++) {
      if (!this.frames.has(at)) return { at, count };
    }
    for (let end = Math.min(tick, lastTick + 1); end > from; end--) {
      const at = Math.max(end - BATCH_SIZE, 0);
      if (!this.frames.has(end - 1)) return { at, count: end - at };
    }
    return null;
  }

  /**
   * Advances the upload of the state's table. Returns false if nothing remains to send.
   * @param {LessonState} state
   */
  #sendTable(state) {
    if (state.source !== USER_TABLE_SOURCE || state === this.#missingTableState) return false;
    if (this.#table && this.#table.id === state.options.id) {
      const { done, value } = this.#table.chunks.next();
      if (!done) this.#sendRequest("table", value);
      return !done;
    }
    this.#pendingType = "store";
    loadStateTable(state).then((table) => {
      if (this.#pendingType !== "store") return; // the socket reconnected
      const { id } = state.options;
      if (Array.isArray(table?.rows)) this.#table = { id, chunks: splitTable(id, table) };
      else this.#missingTableState = state; // the scene request reports it
      this.#pendingType = null;
      this.#sendNextRequest();
    });
    return true;
  }

  /** @param {RequestType} type @param {object} request */
  #sendRequest(type, request) {
    this.#pendingType = type;
    this.socket.send({ type, ...request });
  }

  /** @param {any} reply */
  #handleReply(reply) {
    const requestType = this.#pendingType;
    this.#pendingType = null;
    if (requestType === "export") {
      const pendingExport = this.#exports.shift();
      if (reply.file) pendingExport?.resolve(reply.file);
      else pendingExport?.reject(new Error(reply.message));
    }
    if (requestType === "export" || reply.type === "table") return this.#sendNextRequest();
    if (reply.type === "error") {
      if (requestType === "table") {
        this.#stale = this.#state?.options.id !== this.#table?.id;
        this.#table = null;
      }
      this.#sceneId++;
      if (!this.#stale) this.requestFailed.emit(reply);
      return this.#sendNextRequest();
    }
    if (reply.id !== this.#sceneId) return this.#sendNextRequest();
    if (reply.type === "scene") {
      this.scene = reply;
      this.frames.clear();
    }
    for (const tick of this.frames.keys()) {
      if (Math.abs(tick - reply.first) > CACHE_RADIUS) this.frames.delete(tick);
    }
    for (const [i, frame] of reply.frames.entries()) this.frames.set(reply.first + i, frame);
    // Send the next request before drawing, so that the server works in parallel.
    this.#sendNextRequest();
    if (reply.type === "scene") this.sceneArrived.emit(reply);
    else this.framesArrived.emit();
  }
}
