import { derivationChanged, getPresentedIndex } from "../lesson/derivations.js";
import { getElement } from "../lib/dom.js";
import { showNotice } from "../lib/notice.js";
import { t } from "../lib/text.js";
import { Invitation } from "./invitation.js";
import { Poll } from "./poll.js";
import { RoomConnection } from "./room_connection.js";
import { isLocalTableRequired } from "./share_dialog.js";
import { generateToken, getStorageKey, readStored, writeStored } from "./storage.js";
import { applyDerivations, applyViewports, captureViewState } from "./view_state.js";

const MAX_STATE_BYTES = 490_000; // bytes; app/rooms/messages.py has the limit on a whole message
const CUE_INTERVAL_MS = 30;
const STATE_INTERVAL_MS = 120; // each new state causes a scene request per student
const PLAY_INTERVAL_MS = 400;
const RESUME_WINDOW_MS = 30 * 60_000;

/** @type {Leader | null} */
let leader = null;

/**
 * Returns the leader of this tab's room, of a room led within RESUME_WINDOW_MS, or of a new room.
 * @param {Shell} shell
 */
export function getOrCreateLeader(shell) {
  if (leader?.active) return leader;
  const [role, lease] = [readStored("role"), readStored("led")];
  const secret = lease && Date.now() - lease.at < RESUME_WINDOW_MS ? lease.secret : generateToken();
  leader = new Leader(shell, role?.leads ? role : { leads: true, secret, asked: null });
  return leader;
}

/** Publishes the state and the playhead. The secret is sent only in the handshake message. */
class Leader {
  active = true;
  /** The latest state that can be shared with students. */
  #state;
  /** @type {LessonState | null} */
  #validatedState = null;
  /** @type {LessonState | null} */
  #sentState = null;
  #position = 0;
  /** The view state that belongs to `#state`. @type {ViewState} */
  #view = { plots: {}, derivations: [], active_derivation: null };
  #sentAt = 0;
  #timer = 0;
  #startedAt = Date.now();

  /** @param {Shell} shell @param {LecturerRole} role */
  constructor(shell, role) {
    const { editor, player, panelGrid } = shell;
    this.shell = shell;
    this.role = role;
    this.#state = editor.outline.presets[0].state;
    if (role.display?.lesson === editor.outline.slug) {
      applyViewports(panelGrid, role.display.view);
      applyDerivations(role.display.view);
    }
    this.connection = new RoomConnection(() => ({
      type: "lead",
      secret: role.secret,
      ...this.#buildUpdate(true),
    }));
    this.invitation = new Invitation(this.connection, () => this.#endRoom());
    this.poll = new Poll(shell, role, () => this.#publish());
    writeStored("role", role);
    this.#renewLease();

    this.connection.received.on((message) => {
      if (message.type === "open") this.#publish();
      if (message.type === "tally") this.poll.show(message.guesses);
      if (message.type === "error") showNotice(message.message);
      if (message.type === "ended") this.#stop();
    });
    this.connection.heartbeat.on(() => {
      this.#renewLease();
      this.#publish();
    });
    for (const signal of [
      editor.changed,
      editor.dragEnded,
      player.transportChanged,
      derivationChanged,
    ]) {
      signal.on(() => this.#publish());
    }
    // A scene can reset a zoom, and scrolling changes the active derivation.
    player.client.sceneArrived.on(() => Object.keys(this.#view.plots).length && this.#publish());
    addEventListener("scroll", () => {
      if (this.#view.derivations.some(({ open }) => open)) this.#publish();
    });
    addEventListener("viewportchange", () => this.#publish());
    addEventListener("pagehide", () => this.active && this.#suspend());
    player.drawRequested.on(() => {
      const due = performance.now() > this.#sentAt + PLAY_INTERVAL_MS;
      if (player.playing && due && player.position !== this.#position) this.#publish();
    });
    new MutationObserver(() => this.#publish()).observe(getElement("answer"), { attributes: true });
    addEventListener("storage", ({ key, newValue }) => {
      const otherLease = key === getStorageKey("led") && JSON.parse(newValue ?? "null");
      if (!this.active || otherLease?.secret !== role.secret || otherLease.since <= this.#startedAt)
        return;
      this.#stop();
      showNotice(t("classroom.room.moved"));
    });
  }

  /** Pauses the students, who would otherwise play past the position that a reload restores. */
  #suspend() {
    const { cue, state } = this.#buildUpdate(false);
    this.connection.send({ type: "show", cue: { ...cue, playing: false }, state });
    writeStored("role", { ...this.role, display: { lesson: this.#state.lesson, view: cue.view } });
  }

  /** Writes the leader lease. An older tab that leads this room stops on the `storage` event. */
  #renewLease() {
    writeStored("led", { secret: this.role.secret, since: this.#startedAt, at: Date.now() });
  }

  /** Schedules a `show` message, throttled to CUE_INTERVAL_MS or STATE_INTERVAL_MS. */
  #publish() {
    const { editor } = this.shell;
    if (!this.active || this.#timer) return;
    const intervalMs = editor.state === this.#validatedState ? CUE_INTERVAL_MS : STATE_INTERVAL_MS;
    const send = () => {
      this.#timer = 0;
      if (this.connection.admitted)
        this.connection.send({ type: "show", ...this.#buildUpdate(false) });
    };
    this.#timer = window.setTimeout(send, this.#sentAt + intervalMs - performance.now());
  }

  /** @param {boolean} forceState whether to include a state that was sent before */
  #buildUpdate(forceState) {
    const { editor, player, presets } = this.shell;
    this.#validateState(editor.state);
    const isShared = this.#state === editor.state;
    if (isShared) [this.#position, this.#view] = [player.position, captureViewState(this.shell)];
    const poll = this.poll.active;
    /** @type {Cue} */
    const cue = {
      at: this.#position,
      playing: isShared && player.playing && !player.suspended,
      speed: player.speed,
      question: poll?.question ?? null,
      asking: poll?.open ?? false,
      veiled: presets.futureHidden,
      revealed: !getElement("answer").hidden && getPresentedIndex() === null,
      view: this.#view,
      unshared: !isShared,
    };
    const state = forceState || this.#state !== this.#sentState ? this.#state : null;
    [this.#sentState, this.#sentAt] = [this.#state, performance.now()];
    return { cue, state };
  }

  /**
   * Accepts `state` for sharing unless it needs a local table or exceeds MAX_STATE_BYTES.
   * @param {LessonState} state
   */
  #validateState(state) {
    if (state === this.#validatedState) return;
    this.#validatedState = state;
    if (isLocalTableRequired(state)) showNotice(t("classroom.room.own_table"));
    else if (new Blob([JSON.stringify(state)]).size > MAX_STATE_BYTES) {
      showNotice(t("classroom.room.too_large"));
    } else this.#state = state;
  }

  #endRoom() {
    this.connection.send({ type: "end" });
    writeStored("led", null);
    this.#stop();
  }

  #stop() {
    this.active = false;
    this.connection.close();
    this.poll.remove();
    this.invitation.remove();
    writeStored("role", null);
  }
}
