import { Debouncer } from "../lib/debounce.js";
import { showNotice } from "../lib/notice.js";
import { t } from "../lib/text.js";

const RETRY_MS = 1500;

/**
 * Reports connection and request errors, then retries or restores the last valid state.
 * @param {import("./editor.js").Editor} editor
 */
export function mountRecovery(editor) {
  const { player } = editor;
  const { client } = player;
  /** @type {LessonState | null} the latest state that the server accepted */
  let lastValidState = null;
  let offline = false;
  let waiting = false;
  const dimDebouncer = new Debouncer(400);

  editor.lessonChanged.on(() => {
    lastValidState = null;
  });
  client.socket.closed.on(() => {
    offline = true;
    showNotice(t("page.offline"), true);
  });
  client.socket.opened.on(() => {
    if (offline) showNotice("");
    offline = false;
  });
  editor.changed.on(() => {
    // Dim the stale plots if the new scene takes over 400 ms.
    if (!waiting) dimDebouncer.schedule(() => document.body.classList.add("waiting"));
    waiting = true;
  });
  client.sceneArrived.on(() => {
    dimDebouncer.cancel();
    waiting = false;
    document.body.classList.toggle("waiting", false);
    if (client.isCurrent) lastValidState = editor.state;
  });
  client.requestFailed.on(({ code, message }) => {
    const [first] = editor.outline.presets;
    player.pause();
    if (code === "server.busy") {
      showNotice(message);
      setTimeout(() => client.load(editor.state), RETRY_MS * (1 + Math.random()));
    } else if (lastValidState && lastValidState !== editor.state) {
      showNotice(message);
      editor.commit(lastValidState, false);
    } else if (editor.state !== first.state) {
      showNotice(lastValidState ? message : `${t("page.damaged_link")} ${message}`);
      editor.open(first.state, first.at, Boolean(lastValidState));
    } else showNotice(message, true);
  });
}
