// The URL is written asynchronously and not during play, so an unloading page saves its exact state
// here for the next page: a reload, or the same lesson in another language.

const KEY = "fitscope.playback";
const FORMAT = 1;

/** @typedef {{state: LessonState, at: number, speed: number, playing: boolean}} Playback */

/** @param {Playback} playback @param {string[]} fragments the address's latest, then the one before */
export function saveSnapshot(playback, fragments) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ format: FORMAT, fragments, playback }));
  } catch {
    // Storage is denied or full: the page is restored from the URL alone.
  }
}

/**
 * Removes the snapshot, and returns it if it was saved for this lesson and fragment.
 * @param {string} slug @param {string} fragment @returns {Playback | null}
 */
export function takeSnapshot(slug, fragment) {
  try {
    const snapshot = JSON.parse(sessionStorage.getItem(KEY) ?? "null");
    sessionStorage.removeItem(KEY);
    if (snapshot?.format !== FORMAT) return null;
    // Accept the previous fragment only on a reload; a link to it denotes that older state.
    const [navigation] = performance.getEntriesByType("navigation");
    const isReload = /** @type {PerformanceNavigationTiming} */ (navigation)?.type === "reload";
    const matches = snapshot.fragments.slice(0, isReload ? 2 : 1).includes(fragment);
    return matches && snapshot.playback.state.lesson === slug ? snapshot.playback : null;
  } catch {
    return null;
  }
}
