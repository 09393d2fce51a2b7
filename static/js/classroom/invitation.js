import { createElement, getElement, setText } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { createCopyButton, createNetworkSelector, showDialog, showQr } from "./share_dialog.js";

/** The lecturer's room UI: the code and student count in the header, and the join dialog. */
export class Invitation {
  #code = "";
  /** @type {Tally} */
  #tally = { following: 0, exploring: 0, guesses: [] };
  #count = createElement("p", { class: "count" });
  /** @type {HTMLDialogElement | null} */
  #dialog = null;
  #removed = false;

  /** @param {import("./room_connection.js").RoomConnection} connection @param {() => void} onEnd */
  constructor(connection, onEnd) {
    this.connection = connection;
    this.onEnd = onEnd;
    connection.changed.on(() => this.#refresh());
    connection.received.on((message) => {
      if (message.type === "tally") this.#tally = message;
      if (message.type === "open" && !this.#code) {
        this.#code = message.code.match(/.../g).join("-");
        if (this.#dialog?.open) this.open();
      }
      this.#refresh();
    });
    this.#refresh();
  }

  open() {
    const endButton = createElement("button", { onclick: this.onEnd }, t("classroom.room.end"));
    const content = this.#code
      ? this.#createInstructions(endButton)
      : createElement("div", {}, this.#count, endButton);
    this.#dialog?.close();
    this.#dialog = showDialog("room-dialog", t("classroom.room.title"), content);
  }

  remove() {
    this.#removed = true;
    this.#dialog?.close();
    getElement("room").className = "";
    getElement("room").textContent = t("classroom.room.button");
  }

  /** @param {HTMLElement} end */
  #createInstructions(end) {
    const [qr, address] = [
      createElement("div", { class: "qr" }),
      createElement("p", { class: "address" }),
    ];
    let link = "";
    const networkSelector = createNetworkSelector((root) => {
      const page = new URL("join", root).href;
      link = `${page}#${this.#code}`;
      address.textContent = page.replace(/^http:\/\//, "");
      showQr(qr, link, t("classroom.room.qr"));
    });
    const copyButton = createCopyButton(() => link, t("classroom.room.copy"));
    const lines = [
      createElement("p", {}, t("classroom.room.go_to")),
      address,
      createElement("p", {}, t("classroom.room.enter")),
      createElement("p", { class: "code" }, this.#code),
      this.#count,
      networkSelector,
      createElement("div", { class: "copyable" }, copyButton, end),
    ];
    return createElement("div", { class: "beside" }, qr, createElement("div", {}, ...lines));
  }

  #refresh() {
    if (this.#removed) return;
    const { admitted, errorMessage } = this.connection;
    const { following, exploring } = this.#tally;
    const connectingText = !admitted && t("classroom.room.connecting");
    const shortText = t("classroom.room.following", { count: following });
    const fullText = exploring
      ? t("classroom.room.exploring", { following, exploring })
      : shortText;
    setText(this.#count, errorMessage || connectingText || fullText);
    setText(getElement("room"), connectingText || `${this.#code} · ${shortText}`);
    getElement("room").className = admitted ? "live" : "live trouble";
  }
}
