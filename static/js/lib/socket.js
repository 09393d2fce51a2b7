import { ROOT_URL } from "./dom.js";
import { Signal } from "./signal.js";

/** A WebSocket that reconnects with exponential backoff. */
export class ReconnectingSocket {
  opened = new Signal();
  closed = new Signal();
  /** @type {Signal<string>} */
  received = new Signal();
  #failureCount = 0;
  #retryTimer = 0;

  /** @param {string} path */
  constructor(path) {
    this.url = new URL(`${path}?lang=${document.documentElement.lang}`, ROOT_URL);
    this.url.protocol = this.url.protocol.replace("http", "ws");
    this.socket = this.#connect();
  }

  get isOpen() {
    return this.socket.readyState === WebSocket.OPEN;
  }

  /** @param {object} message */
  send(message) {
    this.socket.send(JSON.stringify(message));
  }

  /** Closes the socket without reconnecting. */
  close() {
    clearTimeout(this.#retryTimer);
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }

  #connect() {
    const socket = new WebSocket(this.url);
    socket.onopen = () => {
      this.#failureCount = 0;
      this.opened.emit();
    };
    socket.onmessage = ({ data }) => this.received.emit(data);
    socket.onclose = () => {
      this.closed.emit();
      // Add jitter, so that clients do not all reconnect at once.
      const delayMs = Math.min(250 * 2 ** this.#failureCount++, 4000) * (0.5 + Math.random() / 2);
      this.#retryTimer = window.setTimeout(() => {
        this.socket = this.#connect();
      }, delayMs);
    };
    return socket;
  }
}
