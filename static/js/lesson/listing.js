import { getElement, ROOT_URL } from "../lib/dom.js";
import { t } from "../lib/text.js";

/**
 * Fetches the lesson's code when its section opens, and highlights the lines of the current phase.
 * @param {import("./editor.js").Editor} editor
 * @param {import("../lib/signal.js").Signal<import("./presentation.js").PresentedFrame>} presented
 */
export function mountListing(editor, presented) {
  const [section, listing] = [getElement("code"), getElement("listing")];
  let phase = "";
  const highlightPhase = () => {
    for (const line of listing.querySelectorAll(".line")) {
      const isCurrent = Boolean(phase) && line.dataset.phases.split(" ").includes(phase);
      line.classList.toggle("current", isCurrent);
    }
  };
  presented.on(({ frame }) => {
    if (frame.phase === phase) return;
    phase = frame.phase;
    highlightPhase();
  });
  section.addEventListener("toggle", async () => {
    if (!section.open || listing.firstElementChild) return;
    const { slug } = editor.outline;
    const response = await fetch(new URL(`listings/${slug}`, ROOT_URL)).catch(() => null);
    const markup = response?.ok && (await response.text()); // trusted HTML
    if (slug !== editor.outline.slug) return;
    if (markup) listing.innerHTML = markup;
    else listing.textContent = t("page.no_code");
    highlightPhase();
  });
  editor.lessonChanged.on(() => {
    section.open = false;
    listing.replaceChildren();
  });
}
