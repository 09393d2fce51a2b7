import { createElement, getElement, setText } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { consumeArrowKey } from "../panels/drag.js";
import { getPanelName, list2dPlots, TapOverlay } from "./tap_overlay.js";

/** @typedef {import("../panels/plot.js").PlotPanel} PlotPanel */

/** The student's poll input. While the poll is open, a tap on a plot is a guess, not an edit. */
export class PollResponse {
  /** @type {string | null} the question, while guesses are taken */
  #openQuestion = null;
  #prompt = createElement("p", { id: "ballot", role: "status" });
  /** @type {Map<PlotPanel, HTMLElement>} */
  #overlays = new Map();

  /** @param {Shell} shell @param {StudentRole} role @param {() => void} send */
  constructor(shell, role, send) {
    this.shell = shell;
    this.role = role;
    this.tapOverlay = new TapOverlay(shell);
    this.send = send;
    getElement("question-text").after(this.#prompt);
    getElement("choices").addEventListener("click", (/** @type {Event} */ event) => {
      const path = event.composedPath();
      const choice = [...getElement("choices").children].findIndex((button) =>
        path.includes(button),
      );
      if (choice >= 0) this.#submitGuess({ choice });
    });
  }

  /** @param {Cue | null} cue null while the student is not following */
  update(cue) {
    const { panelGrid } = this.shell;
    const { role } = this;
    // `question` is null while a poll is suspended, and the guess counts again when it resumes.
    if (cue?.question && role.guess?.question !== cue.question) role.guess = null;
    this.#openQuestion = cue?.asking ? cue.question : null;
    document.documentElement.classList.toggle("guessing", Boolean(this.#openQuestion));
    const plots = this.#openQuestion ? list2dPlots(panelGrid) : [];
    for (const [plot, overlay] of this.#overlays) {
      if (plots.includes(plot)) continue;
      overlay.remove();
      this.#overlays.delete(plot);
    }
    for (const plot of plots) if (!this.#overlays.has(plot)) this.#addOverlay(plot);
    this.#showGuess(cue?.question ? role.guess : null);
  }

  /** @param {Guess | null} guess */
  #showGuess(guess) {
    const prompt = t(guess ? "classroom.follow.guessed" : "classroom.follow.guess");
    setText(this.#prompt, this.#openQuestion ? prompt : "");
    this.tapOverlay.show(guess ? [guess] : []);
    if (!this.#openQuestion) return;
    for (const [i, button] of [...getElement("choices").children].entries()) {
      button.ariaPressed = String(i === guess?.choice);
    }
  }

  /** Adds an overlay to `plot` that captures clicks and arrow keys. @param {PlotPanel} plot */
  #addOverlay(plot) {
    const label = t("classroom.follow.place", { title: plot.plot.title });
    const attributes = { class: "sheet", tabindex: 0, role: "application", "aria-label": label };
    const overlay = createElement("div", attributes);
    /** @param {number[]} pixel */
    const submitTap = (pixel) =>
      this.#submitGuess({ tap: { panel: getPanelName(plot), xy: plot.unprojectPixel(pixel) } });
    overlay.onclick = (event) => {
      const [x, y] = plot.getPointerPixel(event);
      if (plot.view.containsPixel(x, y)) submitTap([x, y]);
    };
    overlay.onkeydown = (event) => {
      const [offset, tap, { view }] = [consumeArrowKey(event), this.role.guess?.tap, plot];
      const isOnPlot = tap?.panel === getPanelName(plot);
      const from = isOnPlot ? view.project(tap.xy) : [view.width / 2, view.height / 2];
      if (offset) submitTap([from[0] + offset[0], from[1] + offset[1]]);
    };
    plot.element.append(overlay);
    this.#overlays.set(plot, overlay);
  }

  /** @param {Partial<Guess>} fields */
  #submitGuess(fields) {
    if (!this.#openQuestion) return;
    const guess = {
      question: this.#openQuestion,
      choice: null,
      tap: null,
      ...this.role.guess,
      ...fields,
    };
    this.role.guess = guess;
    this.#showGuess(guess);
    this.send();
  }
}
