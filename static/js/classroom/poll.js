import { createElement, getElement, setText } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { showDialog } from "./share_dialog.js";
import { generateToken, writeStored } from "./storage.js";
import { TapOverlay } from "./tap_overlay.js";

/** Identifies the displayed question. Without one, a poll collects taps on the current data. @param {Shell} shell */
function getPollSubject({ editor, presets }) {
  const { lesson, source } = editor.state;
  const preset = presets.current?.name ?? null;
  return { lesson, preset, source: preset ? null : source };
}

/** @param {Shell} shell @param {PollRecord} poll */
function matchesPage(shell, poll) {
  const { lesson, preset, source } = getPollSubject(shell);
  return poll.lesson === lesson && poll.preset === preset && (poll.source ?? null) === source;
}

/**
 * The lecturer's poll controller. Guesses are accepted until the playhead moves or the answer is
 * revealed. A poll is suspended while its question is not displayed. Only the dialog deletes
 * guesses.
 */
export class Poll {
  #button = createElement("button", { id: "ask", onclick: this.#handleClick.bind(this) });
  #startPosition;
  #wasActive = true;

  /** @param {Shell} shell @param {LecturerRole} role @param {() => void} publish */
  constructor(shell, role, publish) {
    const { editor, player } = shell;
    this.shell = shell;
    this.role = role;
    this.tapOverlay = new TapOverlay(shell);
    this.publish = publish;
    this.#startPosition = player.position;
    getElement("reveal").before(this.#button);
    const update = () => this.#button.isConnected && this.#update();
    editor.changed.on(update);
    player.transportChanged.on(update);
    const observer = new MutationObserver(update);
    observer.observe(getElement("answer"), { attributeFilter: ["hidden"] });
    observer.observe(getElement("choices"), { childList: true });
    this.#update();
  }

  /** The poll that students take part in, or null if there is none or it is suspended. */
  get active() {
    const { asked } = this.role;
    return asked && matchesPage(this.shell, asked) ? asked : null;
  }

  /** The active poll, or else an earlier one on the displayed question. */
  get #displayed() {
    return this.active ?? this.role.history?.find((poll) => matchesPage(this.shell, poll)) ?? null;
  }

  /** Stores and displays the guesses of a tally. @param {Guess[]} allGuesses */
  show(allGuesses) {
    const { asked } = this.role;
    const guesses = allGuesses.filter(({ question }) => question === asked?.question);
    // No guess is ever retracted: a shorter tally means a suspended poll or a restarted server.
    if (!asked || guesses.length < (asked.guesses?.length ?? 0)) return;
    asked.guesses = guesses;
    writeStored("role", this.role);
    this.#render();
  }

  remove() {
    Object.assign(this.role, { asked: null, history: [] });
    this.#render();
    this.#button.remove();
  }

  /** @param {MouseEvent} event */
  #handleClick({ detail: clickCount }) {
    // After a mouse click, closing the dialog must not return the focus, and with it Space, here.
    if (clickCount) this.#button.blur();
    const poll = this.#displayed;
    if (poll) return this.#openDialog(poll);
    const { asked, history = [] } = this.role;
    this.role.history = asked?.preset ? [...history, asked] : history;
    this.#open({ question: generateToken(), open: true, ...getPollSubject(this.shell) });
    // The next Space or Enter then starts the run.
    getElement("play").focus({ preventScroll: true });
  }

  /** @param {PollRecord} poll */
  #openDialog(poll) {
    const actions = createElement("div", { class: "copyable" });
    const title = t("classroom.room.guesses", { count: poll.guesses?.length ?? 0 });
    const isOpen = poll === this.active && poll.open;
    const status = createElement(
      "p",
      {},
      t(isOpen ? "classroom.poll.open" : "classroom.poll.closed"),
    );
    const dialog = showDialog("poll-dialog", title, status, actions);
    /** @param {string} label @param {() => void} action */
    const addButton = (label, action) => {
      const onclick = () => {
        dialog.close();
        action();
      };
      actions.append(createElement("button", { onclick }, label));
    };
    if (poll === this.active && !isOpen)
      addButton(t("classroom.poll.reopen"), () => this.#open(poll));
    addButton(t("classroom.poll.clear"), () => this.#delete(poll));
  }

  /** @param {PollRecord} poll */
  #open(poll) {
    const { player, presets } = this.shell;
    player.pause();
    presets.setAnswerVisible(false);
    getElement("choices").classList.remove("revealed");
    this.#startPosition = player.position;
    poll.open = true;
    this.role.asked = poll;
    this.#update();
    this.#save();
  }

  /** @param {PollRecord} poll */
  #delete(poll) {
    if (poll === this.role.asked) this.role.asked = null;
    this.role.history = this.role.history?.filter((other) => other !== poll);
    this.#update();
    this.#save();
  }

  #update() {
    const { player, presets } = this.shell;
    const { active, role } = this;
    if (active && !this.#wasActive) this.#startPosition = player.position;
    this.#wasActive = Boolean(active);
    const moved = ![this.#startPosition, presets.current?.at].includes(player.position);
    const started = player.playing || moved || !getElement("answer").hidden;
    // A poll without a preset has no question to return to, so it does not resume.
    if (role.asked?.open && (active ? started : !role.asked.preset)) {
      role.asked.open = false;
      this.#save();
    }
    if (active?.open) presets.futureHidden = true;
    this.#render();
  }

  #save() {
    const { player } = this.shell;
    writeStored("role", this.role);
    player.redraw();
    this.publish();
  }

  #render() {
    const poll = this.#displayed;
    const guesses = poll?.guesses ?? [];
    const choices = guesses.map(({ choice }) => choice).filter((choice) => choice !== null);
    for (const [i, button] of [...getElement("choices").children].entries()) {
      const votes = choices.filter((choice) => choice === i).length;
      button.style.setProperty("--votes", `${(100 * votes) / (choices.length || 1)}%`);
      if (poll) button.dataset.votes = votes;
      else delete button.dataset.votes;
    }
    const count = t("classroom.room.guesses", { count: guesses.length });
    setText(this.#button, poll ? count : t("classroom.room.ask"));
    this.#button.classList.toggle("live", Boolean(this.active?.open));
    this.#button.ariaHasPopup = poll ? "dialog" : null;
    this.tapOverlay.show(guesses);
  }
}
