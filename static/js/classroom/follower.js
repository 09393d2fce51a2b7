import { createElement, getElement, setText } from "../lib/dom.js";
import { showNotice } from "../lib/notice.js";
import { t } from "../lib/text.js";
import { PlotPanel } from "../panels/plot.js";
import { PollResponse } from "./poll_response.js";
import { RoomConnection } from "./room_connection.js";
import { StateSync } from "./state_sync.js";
import { generateToken, readStored, writeStored } from "./storage.js";

/** @param {string} key */
const translate = (key) => t(`classroom.follow.${key}`);

/** A student's room session. Any local change stops following the lecturer. */
export class Follower {
  /** @type {LessonState | null} */
  #state = null;
  /** @type {Cue | null} */
  #cue = null;
  #disconnected = false;
  #navigating = false;
  #lecturerPresent = true;
  #status = createElement("span", { class: "live", role: "status" });
  #toggleButton = createElement("button", {
    onclick: () => this.#setFollowing(!this.role.following),
  });
  #leaveButton = createElement("button", { onclick: () => this.#leaveRoom() }, translate("leave"));
  #bar = createElement("span", { id: "seat" }, this.#status, this.#toggleButton, this.#leaveButton);

  /** @param {Shell} shell @param {StudentRole} role */
  constructor(shell, role) {
    const { editor, player } = shell;
    this.shell = shell;
    this.role = role;
    // A student who navigated to another lesson stops following.
    role.following &&= role.lesson === editor.outline.slug;
    const voter = readStored("voter") ?? generateToken();
    writeStored("voter", voter);
    const { room } = role;
    this.connection = new RoomConnection(() => ({
      type: "follow",
      room,
      voter,
      following: role.following,
    }));
    this.stateSync = new StateSync(
      shell,
      () => role.following && !this.#navigating && this.#setFollowing(false),
    );
    this.pollResponse = new PollResponse(shell, role, () => this.#publishStatus());
    this.connection.changed.on(() => {
      this.#lecturerPresent = true; // a new connection receives `presence` only if absent
      this.#publishStatus();
    });
    this.connection.heartbeat.on(() => this.#publishStatus());
    this.connection.received.on((message) => this.#handleMessage(message));
    editor.lessonChanged.on(() => this.#navigating || this.#setFollowing(false));
    player.client.sceneArrived.on(() => requestAnimationFrame(() => this.#updatePollResponse()));
    getElement("room").hidden = true;
    getElement("room").after(this.#bar);
    this.#publishStatus();
  }

  /** @param {{type: string, state?: LessonState, cue: Cue, present: boolean}} message */
  #handleMessage({ type, state, cue, present }) {
    if (type === "ended") this.#showEnded();
    else if (type === "presence") {
      this.#lecturerPresent = present;
      this.#publishStatus();
    } else if (type === "show") {
      const previous = this.#cue;
      [this.#state, this.#cue] = [state ?? this.#state, cue];
      if (this.role.following) this.#syncWithLecturer();
      else if (cue.asking && !previous?.asking) showNotice(translate("asked"));
      if (cue.unshared !== previous?.unshared) this.#publishStatus();
    }
  }

  /** @param {boolean} following */
  #setFollowing(following) {
    this.role.following = following;
    this.stateSync.detach();
    if (following) this.#syncWithLecturer();
    else this.#updatePollResponse();
    this.#publishStatus();
  }

  async #syncWithLecturer() {
    const { urlState: address, editor } = this.shell;
    const [state, cue] = [this.#state, this.#cue];
    if (!state || !cue || this.#disconnected || this.#navigating) return;
    this.role.lesson = state.lesson;
    if (state.lesson === editor.outline.slug) {
      this.stateSync.apply(state, cue);
      return this.#updatePollResponse();
    }
    writeStored("role", this.role);
    this.#navigating = true;
    const navigated = await address.navigateTo(state.lesson, { state, at: cue.at });
    this.#navigating = false;
    if (navigated && this.role.following) this.#syncWithLecturer();
  }

  #updatePollResponse() {
    this.pollResponse.update(this.role.following && !this.#disconnected ? this.#cue : null);
  }

  /** Publishes the student's status to the room, to sessionStorage and to the status bar. */
  #publishStatus() {
    if (this.#disconnected) return;
    const { following, guess } = this.role;
    writeStored("role", this.role);
    this.connection.send({ type: "seat", following, guess });
    PlotPanel.picksOnHover = !following;
    const interruption = this.#getInterruption();
    setText(this.#status, interruption || translate(following ? "following" : "exploring"));
    setText(this.#toggleButton, translate(following ? "break_away" : "rejoin"));
    this.#status.classList.toggle("trouble", Boolean(interruption) || !following);
    this.#bar.classList.toggle("interrupted", Boolean(interruption));
    this.#toggleButton.classList.toggle("chief", !following);
  }

  /** Returns why the lecturer's page cannot be followed now, or null. */
  #getInterruption() {
    const { admitted, errorMessage } = this.connection;
    if (!admitted) return errorMessage || t("classroom.room.connecting");
    if (!this.#lecturerPresent) return translate("absent");
    return this.#cue?.unshared ? translate("unshared") : null;
  }

  /** The status stays until the student dismisses it. */
  #showEnded() {
    this.#disconnect();
    setText(this.#status, translate("ended"));
    setText(this.#leaveButton, t("page.close"));
    this.#status.classList.add("trouble");
    this.#bar.classList.add("interrupted");
    this.#toggleButton.remove();
    showNotice(translate("ended_notice"));
  }

  #disconnect() {
    if (this.#disconnected) return;
    this.#disconnected = PlotPanel.picksOnHover = true;
    this.connection.close();
    this.stateSync.detach();
    this.#updatePollResponse();
    writeStored("role", null);
  }

  #leaveRoom() {
    this.#disconnect();
    const focused = this.#bar.contains(document.activeElement);
    this.#bar.remove();
    getElement("room").hidden = false;
    if (focused) getElement("room").focus();
  }
}
