import { Debouncer } from "../lib/debounce.js";
import { getElement } from "../lib/dom.js";
import { showNotice } from "../lib/notice.js";
import { t } from "../lib/text.js";
import { decodeFragment, encodeFragment } from "./link.js";
import { fetchPage, getLessonUrl, getSlug, readOutline, replaceLessonText } from "./navigation.js";
import { saveSnapshot, takeSnapshot } from "./playback_snapshot.js";

/** @typedef {import("./editor.js").Editor} Editor */
/** @typedef {import("./link.js").SavedExperiment} SavedExperiment */
/** @typedef {(outline: LessonOutline) => Promise<LessonState>} GetInitialState */

/**
 * Fills the missing fields of `state` with this release's defaults. The server validates the
 * values; this throws only if the structure or the lesson is wrong.
 * @param {LessonOutline} outline @param {any} state @returns {LessonState}
 */
export function applyStateDefaults(outline, state) {
  const defaults = outline.presets[0].state;
  const merged = { ...defaults, ...state, controls: { ...defaults.controls, ...state.controls } };
  const rows = [merged, ...merged.edits].flatMap((part) => part.rows.map(Object.keys));
  if (state.lesson !== outline.slug || !rows || !merged.options)
    throw new Error(`Invalid state for lesson ${outline.slug}`);
  return merged;
}

/** Synchronizes the lesson and its state with the URL. */
export class UrlState {
  #debouncer = new Debouncer(200); // browsers rate-limit history.replaceState
  #navigationCount = 0;
  /** This experiment's last two fragments: a reload may begin just before one is written. @type {string[]} */
  #fragments = [];

  /** @param {Editor} editor @param {GetInitialState} getInitialState used if the URL has no fragment */
  constructor(editor, getInitialState) {
    this.getInitialState = getInitialState;
    this.editor = editor;
  }

  /** Opens the state in the URL, possibly synchronously: call after all listeners are attached. */
  start() {
    const { editor } = this;
    this.#openFromUrl().then(() => {
      for (const signal of [editor.changed, editor.player.transportChanged]) {
        signal.on(() => this.#debouncer.schedule(() => this.#writeUrl()));
      }
    });
    addEventListener("popstate", () => this.#openFromUrl().catch(() => location.reload()));
    // A phone may discard a hidden tab without a pagehide event.
    document.addEventListener("visibilitychange", () => document.hidden && this.#saveSnapshot());
    addEventListener("pagehide", () => this.#saveSnapshot());
  }

  #saveSnapshot() {
    const { state, player } = this.editor;
    const { position: at, speed, playing } = player;
    saveSnapshot({ state, at, speed, playing }, this.#fragments);
  }

  /**
   * Navigates to the lesson `slug`. Returns whether this page now displays it.
   * @param {string} slug @param {SavedExperiment} [saved]
   */
  async navigateTo(slug, saved) {
    const url = getLessonUrl(slug);
    const navigationId = ++this.#navigationCount;
    try {
      // Write the current state first, for the Back button.
      const [page] = await Promise.all([fetchPage(slug), this.#writeUrl()]);
      if (saved) url.hash = await encodeFragment(saved);
      if (navigationId !== this.#navigationCount) return false;
      if (page) {
        history.pushState(null, "", url);
        await this.#openFromUrl(page);
      } else location.assign(url);
    } catch {
      showNotice(t("page.no_lesson"));
    }
    return this.editor.outline.slug === slug;
  }

  /**
   * Opens the lesson and the state in the URL.
   * @param {Document | null} [page] the lesson's page, if already fetched
   */
  async #openFromUrl(page) {
    const { editor } = this;
    const [navigationId, previousState] = [++this.#navigationCount, editor.state];
    // Read the URL now: it may change while the lesson is fetched.
    const [slug, fragment] = [getSlug(location), location.hash.slice(1)];
    this.#debouncer.cancel();
    if (slug !== editor.outline.slug) {
      page ??= await fetchPage(slug);
      if (!page) return location.reload();
    }
    const outline = page ? readOutline(page) : editor.outline;
    const snapshot = navigationId === 1 ? takeSnapshot(slug, fragment) : null;
    const { state, at } = snapshot
      ? { ...snapshot, state: applyStateDefaults(outline, snapshot.state) }
      : await readExperiment(fragment, outline, this.getInitialState);
    // A room may have opened its own experiment meanwhile.
    if (navigationId !== this.#navigationCount || (!page && editor.state !== previousState)) return;
    if (page) {
      replaceLessonText(page);
      editor.switchLesson(outline);
    }
    this.#fragments = fragment ? [fragment] : [];
    editor.open(state, at, false);
    if (!snapshot) return;
    editor.player.speed = getElement("speed").value = snapshot.speed;
    if (snapshot.playing) editor.player.play();
  }

  async #writeUrl() {
    const { state, player } = this.editor;
    const fragment = await encodeFragment({ state, at: player.position });
    if (state.lesson !== getSlug(location)) return;
    this.#fragments = [fragment, ...this.#fragments.slice(0, 1)];
    history.replaceState(null, "", `#${fragment}`);
  }
}

/** @param {string} fragment @param {LessonOutline} outline @param {GetInitialState} getInitialState @returns {Promise<SavedExperiment>} */
async function readExperiment(fragment, outline, getInitialState) {
  const [first] = outline.presets;
  if (!fragment) return { state: await getInitialState(outline), at: first.at };
  try {
    const { state, at } = await decodeFragment(fragment);
    return {
      state: applyStateDefaults(outline, state),
      at: Number.isSafeInteger(at) && at > 0 ? at : 0,
    };
  } catch {
    showNotice(t("page.damaged_link"));
    return first;
  }
}
