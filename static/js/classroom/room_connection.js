import { Signal } from "../lib/signal.js";
import { ReconnectingSocket } from "../lib/socket.js";

const HEARTBEAT_MS = 5000;
const RETRY_MS = 1000;

/** The room WebSocket. It repeats the handshake after a disconnect or an error until admitted. */
export class RoomConnection {
  admitted = false;
  /** The server's reason for rejecting the handshake, or "". */
  errorMessage = "";
  changed = new Signal();
  /** @type {Signal<any>} */
  received = new Signal();
  /** Emitted every HEARTBEAT_MS, because a dead connection is detected only by a write. */
  heartbeat = new Signal();
  #socket = new ReconnectingSocket("ws/room");
  #heartbeatTimer = window.setInterval(() => this.heartbeat.emit(), HEARTBEAT_MS);
  #retryTimer = 0;

  /** @param {() => object} createHandshake */
  constructor(createHandshake) {
    const socket = this.#socket;
    const sendHandshake = () => socket.isOpen && socket.send(createHandshake());
    socket.opened.on(sendHandshake);
    socket.closed.on(() => {
      clearTimeout(this.#retryTimer);
      this.#setStatus(false, "");
    });
    socket.received.on((text) => {
      const message = JSON.parse(text);
      if (!this.admitted && message.type === "error") {
        this.#retryTimer = window.setTimeout(sendHandshake, RETRY_MS * (0.5 + Math.random()));
        return this.#setStatus(false, message.message);
      }
      if (!this.admitted) this.#setStatus(true, "");
      this.received.emit(message);
    });
  }

  /** @param {object} message */
  send(message) {
    if (this.admitted && this.#socket.isOpen) this.#socket.send(message);
  }

  close() {
    clearInterval(this.#heartbeatTimer);
    clearTimeout(this.#retryTimer);
    this.admitted = false;
    this.#socket.close();
  }

  /** @param {boolean} admitted @param {string} errorMessage */
  #setStatus(admitted, errorMessage) {
    Object.assign(this, { admitted, errorMessage });
    this.changed.emit();
  }
}
