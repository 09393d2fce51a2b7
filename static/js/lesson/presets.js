import { createElement, getElement } from "../lib/dom.js";
import { findMatchingPreset } from "./preset_match.js";

/**
 * The preset buttons and the selected preset's question. The answer is hidden until requested, and
 * both are hidden while the state differs from the preset's.
 */
export class Presets {
  /** Whether path points after the playhead are hidden, since they would reveal the answer. */
  futureHidden = false;
  /** The preset whose question is shown. @type {Preset | null | undefined} */
  current;
  /** @type {HTMLButtonElement[]} */
  buttons = [];

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    const { player } = editor;
    this.editor = editor;
    editor.onLesson(({ presets }) => {
      this.current = undefined;
      this.buttons = presets.map((preset) =>
        createElement(
          "button",
          { onclick: () => this.#open(preset), "data-preset": preset.name },
          preset.title,
        ),
      );
      getElement("presets").replaceChildren(...this.buttons);
    });
    getElement("reveal").onclick = () => this.setAnswerVisible(getElement("answer").hidden);
    getElement("close-answer").onclick = () => this.setAnswerVisible(false);
    getElement("restore-preset").onclick = (/** @type {MouseEvent} */ { detail: clickCount }) => {
      if (this.#origin) this.#open(this.#origin);
      if (!clickCount) getElement("reveal").focus(); // the pressed button is now hidden
    };
    editor.changed.on(() => this.#refresh());
    editor.dragEnded.on(() => this.#refresh());
    player.transportChanged.on(() => {
      this.futureHidden &&= this.#isAtStart();
    });
  }

  /** The preset that the experiment started from, whether or not it still matches. */
  get #origin() {
    const { outline, state } = this.editor;
    return outline.presets.find(({ name }) => name === state.preset);
  }

  #isAtStart() {
    const { playing, position } = this.editor.player;
    return !playing && position === this.current?.at;
  }

  /** @param {Preset} preset */
  #open(preset) {
    this.editor.player.pause();
    this.editor.open(preset.state, preset.at);
    this.#hideOutcome();
  }

  #hideOutcome() {
    getElement("choices").classList.remove("revealed");
    this.setAnswerVisible(false);
    this.futureHidden = this.editor.state === this.current?.state && this.#isAtStart();
  }

  /** @param {boolean} requested whether to show the answer, if there is a question */
  setAnswerVisible(requested) {
    const visible = requested && Boolean(this.current);
    getElement("answer").hidden = !visible;
    getElement("reveal").ariaExpanded = String(visible);
    if (!visible) return;
    getElement("choices").classList.add("revealed");
    this.futureHidden = false;
    this.editor.player.redraw();
  }

  #refresh() {
    const { outline, state, dragging } = this.editor;
    const preset = findMatchingPreset(outline, state);
    const changed = preset !== this.current;
    // During a drag the question is only made invisible: removing it would shift the layout.
    getElement("lesson").classList.toggle("withdrawing", changed && dragging);
    if (changed) this.futureHidden = false;
    if (dragging) return;
    getElement("restore-preset").hidden = Boolean(preset) || !this.#origin;
    if (!changed) return;
    this.current = preset;
    for (const [i, button] of this.buttons.entries()) {
      button.ariaPressed = String(outline.presets[i] === preset);
    }
    getElement("choices").replaceChildren(...(preset ? createChoiceButtons(preset) : []));
    getElement("question-text").textContent =
      preset?.question ?? getElement("question-text").dataset.hint;
    getElement("answer-text").textContent = preset?.answer ?? "";
    getElement("answer-choice").textContent = preset?.choices[preset.correct] ?? "";
    getElement("reveal").hidden = !preset;
    this.#hideOutcome();
  }
}

/** @param {Preset} preset */
function createChoiceButtons({ choices, correct }) {
  const buttons = choices.map((text, index) => {
    const onclick = () => {
      for (const button of buttons) button.ariaPressed = String(button === buttons[index]);
    };
    const attributes = { onclick, class: index === correct && "right", "aria-pressed": "false" };
    return createElement("button", attributes, text);
  });
  return buttons;
}
