import { derivationChanged } from "../lesson/derivations.js";
import { applyStateDefaults } from "../lesson/url_state.js";
import { getElement } from "../lib/dom.js";
import {
  applyDerivations,
  applyViewports,
  captureDerivations,
  scrollToActiveContent,
} from "./view_state.js";

const MAX_DRIFT_SECONDS = 0.08;

/** Applies the lecturer's state to this page, and calls `onDiverge` on a local change. */
export class StateSync {
  /** @type {LessonState | null} */
  #state = null;
  #revealed = false;
  #applying = false;
  #inUserEvent = false;
  /** @type {ViewState | null} */
  #view = null;
  /** JSON of the derivations' state after the last cue was applied. */
  #appliedDerivations = "";
  /** The active derivation and its line count at the last scroll, as JSON. */
  #scrollTarget = "null";

  /** @param {Shell} shell @param {() => void} onDiverge */
  constructor(shell, onDiverge) {
    const { editor, player, panelGrid } = shell;
    this.shell = shell;
    // Playback also stops automatically, so only changes in the task of an input event count.
    const markUserEvent = () => {
      this.#inUserEvent = true;
      setTimeout(() => {
        this.#inUserEvent = false;
      });
    };
    for (const type of ["click", "keydown", "input", "change", "pointerdown"]) {
      addEventListener(type, markUserEvent, true);
    }
    player.transportChanged.on(() => this.#inUserEvent && !this.#applying && onDiverge());
    editor.lessonChanged.on(() => this.detach());
    editor.changed.on(() => this.#applying || onDiverge());
    addEventListener("viewportchange", onDiverge);
    // `toggle` events are asynchronous, so `#applying` cannot identify their cause.
    derivationChanged.on(() => {
      if (this.#applying || !this.#view) return;
      if (JSON.stringify(captureDerivations()) !== this.#appliedDerivations) onDiverge();
    });
    // A scene can add plots or reset a zoom, which takes effect when its first frame is drawn.
    let drawnScene = player.client.scene;
    player.drawRequested.on(() => {
      if (this.#view && player.client.scene !== drawnScene) applyViewports(panelGrid, this.#view);
      drawnScene = player.client.scene;
    });
  }

  /** Call when the student stops following. The next `apply` is then undoable. */
  detach() {
    this.#state = this.#view = null;
  }

  /** @param {LessonState} state @param {Cue} cue */
  apply(state, cue) {
    const { editor, player, presets } = this.shell;
    this.#applying = true;
    try {
      const changed = state !== this.#state;
      if (changed) editor.open(applyStateDefaults(editor.outline, state), cue.at, !this.#state);
      this.#state = state;
      this.#syncPlayback(cue);
      if (changed || cue.revealed !== this.#revealed) presets.setAnswerVisible(cue.revealed);
      this.#revealed = cue.revealed;
      if (cue.asking) getElement("choices").classList.remove("revealed");
      presets.futureHidden = cue.veiled;
      this.#applyView(cue.view);
      player.redraw();
    } finally {
      this.#applying = false;
    }
  }

  /** @param {ViewState} view */
  #applyView(view) {
    const { panelGrid } = this.shell;
    const previous = this.#view;
    this.#view = view;
    if (JSON.stringify(view) === JSON.stringify(previous)) return;
    applyViewports(panelGrid, view);
    applyDerivations(view);
    this.#appliedDerivations = JSON.stringify(captureDerivations());
    const { active_derivation: index, derivations } = view;
    const target = JSON.stringify(index === null ? null : [index, derivations[index]]);
    // Rejoin also returns to the lecturer's derivation; otherwise the student scrolls freely.
    if (target !== this.#scrollTarget || (!previous && index !== null)) scrollToActiveContent(view);
    this.#scrollTarget = target;
  }

  /**
   * Applies the cue's playback state. During play, seeks only if the drift exceeds
   * MAX_DRIFT_SECONDS.
   * @param {Cue} cue
   */
  #syncPlayback({ at, playing, speed }) {
    const { player } = this.shell;
    player.speed = speed;
    getElement("speed").value = String(speed);
    const tick = player.client.scene?.timeline.at.findLastIndex((position) => position <= at) ?? 0;
    const isInSync = Math.abs(tick - player.tick) <= MAX_DRIFT_SECONDS * player.rate;
    if (!(playing && isInSync && player.client.isCurrent) && at !== player.position)
      player.seekPosition(at);
    // At the last step, Play would start again from the first.
    const ended = player.client.isCurrent && player.tick === player.lastTick;
    if (playing && !player.playing && !ended) player.play();
    if (!playing && player.playing) player.pause();
  }
}
