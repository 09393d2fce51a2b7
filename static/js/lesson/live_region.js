import { Debouncer } from "../lib/debounce.js";
import { getElement } from "../lib/dom.js";

const DEBOUNCE_MS = 350;
const PLAYING_INTERVAL_MS = 6000;

/**
 * Announces the current step to screen readers: when paused, and every PLAYING_INTERVAL_MS in play.
 * @param {import("./player.js").Player} player
 */
export function mountLiveRegion(player) {
  const debouncer = new Debouncer(DEBOUNCE_MS);
  let announcedAt = 0;
  let customAnnouncedAt = Number.NEGATIVE_INFINITY;
  /** @param {string} text */
  const announceText = (text) => {
    announcedAt = performance.now();
    if (getElement("speech").textContent !== text) getElement("speech").textContent = text;
  };
  /** @param {string} text */
  const scheduleAnnouncement = (text) => debouncer.schedule(() => announceText(text));
  player.drawRequested.on(({ frame }) => {
    const text = `${frame.label}. ${frame.say.join(" ")}`;
    if (player.playing) {
      if (performance.now() - announcedAt > PLAYING_INTERVAL_MS) announceText(text);
    } else if (performance.now() - customAnnouncedAt > DEBOUNCE_MS) scheduleAnnouncement(text);
  });
  addEventListener("announce", (event) => {
    customAnnouncedAt = performance.now();
    scheduleAnnouncement(/** @type {CustomEvent<string>} */ (event).detail);
  });
}
