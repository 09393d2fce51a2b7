import { createElement, getElement, updateProperties } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { createNumberField } from "./number_field.js";

/**
 * Mounts the playback buttons, the timeline and their keyboard shortcuts.
 * @param {import("./editor.js").Editor} editor
 * @param {import("../lib/signal.js").Signal<import("./presentation.js").PresentedFrame>} presented
 */
export function mountTransport(editor, presented) {
  const { player } = editor;
  const [timeline, play] = [getElement("timeline"), getElement("play")];
  const togglePlayback = () => (player.playing ? player.pause() : player.play());
  play.onclick = togglePlayback;
  getElement("step").onclick = () => player.step(1);
  getElement("back").onclick = () => player.step(-1);
  getElement("reset").onclick = () => editor.reset();
  getElement("seed").onclick = () => editor.incrementSeed();
  getElement("speed").onchange = () => {
    player.speed = Number(getElement("speed").value);
    player.transportChanged.emit();
  };
  editor.lessonChanged.on(({ seeded }) => {
    getElement("seed").hidden = !seeded;
    getElement("speed").value = String(player.speed);
  });
  timeline.oninput = () => player.step(timeline.valueAsNumber - player.tick);
  // The readout beside it names the current step, so this field stays empty.
  const seekField = createNumberField(t("page.timeline"), {}, (value) => {
    editor.seekValue(value);
    seekField.show(Number.NaN);
  });
  updateProperties(seekField.element, {
    id: "go-to",
    placeholder: t("page.go_to"),
    title: t("page.go_to_help"),
  });
  getElement("readout").after(seekField.element);

  player.transportChanged.on(() => {
    const name = t(player.playing ? "page.pause" : "page.play");
    updateProperties(play, { ariaLabel: name, title: name });
    play.classList.toggle("playing", player.playing);
    if (!player.suspended) timeline.value = player.tick;
  });
  let markersKey = "";
  const updateEditMarkers = () => {
    const at = player.client.scene?.timeline.at ?? [];
    const ticks = editor.state.edits
      .filter((edit) => edit.at > 0)
      .map((edit) => at.findLastIndex((position) => position <= edit.at));
    if (markersKey === `${player.lastTick} ${ticks}`) return;
    markersKey = `${player.lastTick} ${ticks}`;
    timeline.max = player.lastTick;
    const markers = ticks.map((tick) => {
      const style = `left:${(100 * Math.max(tick, 0)) / (player.lastTick || 1)}%`;
      return createElement("i", { style, title: t("page.edit") });
    });
    getElement("marks").replaceChildren(...markers);
  };
  player.client.sceneArrived.on(() => player.suspended || updateEditMarkers());
  presented.on(({ frame }) => {
    updateEditMarkers();
    updateProperties(timeline, { value: String(player.tick), ariaValueText: frame.label });
  });

  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const keyHandlers = {
    " ": togglePlayback,
    ArrowRight: ({ shiftKey }) => player.step(shiftKey ? 10 : 1),
    ArrowLeft: ({ shiftKey }) => player.step(shiftKey ? -10 : -1),
    Home: () => player.step(-player.lastTick),
    End: () => player.step(player.lastTick),
    r: () => editor.reset(),
    n: () => editor.outline.seeded && editor.incrementSeed(),
    "Ctrl+z": ({ shiftKey }) => (shiftKey ? editor.redo() : editor.undo()),
    "Ctrl+y": () => editor.redo(),
  };
  addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const handler = keyHandlers[event.ctrlKey || event.metaKey ? `Ctrl+${key}` : key];
    if (!handler || event.altKey || event.defaultPrevented || isKeyReserved(event)) return;
    event.preventDefault();
    handler(event);
  });
  // Blur a clicked button, or Space would activate it again.
  addEventListener("click", ({ target, detail }) => {
    const pressed = /** @type {Element} */ (target).closest("#lesson button");
    if (detail && pressed instanceof HTMLElement) pressed.blur();
  });
}

/** Whether the focused element handles the key itself. @param {KeyboardEvent} event */
function isKeyReserved({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (
    target.closest("dialog, select, textarea, input:not([type=range],[type=radio],[type=checkbox])")
  ) {
    return true;
  }
  if (key === " ") return target.matches("button, summary, a, [type=checkbox]");
  return key.length > 1 && target.matches("input");
}
