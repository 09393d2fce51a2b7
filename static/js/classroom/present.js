import {
  derivationChanged,
  getDerivations,
  getPresentedIndex,
  presentDerivation,
  stepDerivation,
} from "../lesson/derivations.js";
import { createElement, getElement } from "../lib/dom.js";
import { t } from "../lib/text.js";

const root = document.documentElement;
const TEXT_ENTRY = "dialog, textarea, input:not([type=range], [type=radio], [type=checkbox])";

/** Created on first use and kept for the page's lifetime. @type {ReturnType<typeof createViewMenu>} */
let viewSelector;

/** @param {Shell} shell */
function mountViewMenu({ editor, player }) {
  viewSelector = createViewMenu(player);
  editor.lessonChanged.on(() => {
    const { element } = viewSelector;
    viewSelector = createViewMenu(player);
    element.replaceWith(viewSelector.element);
  });
  derivationChanged.on(() => {
    viewSelector.element.selectedIndex = (getPresentedIndex() ?? -1) + 1;
  });
}

/** Sets --mark-scale in proportion to the root font size, which depends on the screen size. */
function scaleMarks() {
  const size = Number.parseFloat(getComputedStyle(root).fontSize);
  if (root.matches(".presenting")) root.style.setProperty("--mark-scale", String(size / 14));
  else root.style.removeProperty("--mark-scale");
  dispatchEvent(new Event("restyle"));
}

/**
 * Creates the menu that selects the full-screen content: the run or a derivation.
 * @param {Shell["player"]} player
 */
function createViewMenu(player) {
  const derivations = getDerivations();
  const titles = derivations.map((details) => details.querySelector("summary")?.textContent ?? "");
  const options = [t("classroom.present.run"), ...titles].map((title) =>
    createElement("option", {}, title),
  );
  const label = t("classroom.present.view");
  const element = createElement(
    "select",
    { "aria-label": label, hidden: !titles.length },
    ...options,
  );
  /** @param {number} index 0 for the run, then each derivation */
  const choose = (index) => {
    const optionIndex = index % options.length;
    presentDerivation(optionIndex ? optionIndex - 1 : null);
    if (optionIndex) player.pause();
  };
  element.onchange = () => choose(element.selectedIndex);
  return { element, choose };
}

/** Returns to the run and clicks `button`, if it is available. @param {HTMLElement | undefined} button */
function clickInRun(button) {
  if (!button || button.hidden) return;
  viewSelector.choose(0);
  button.click();
}

/** Key bindings that replace the transport's while `derivation` hides the run. @param {Element} derivation */
function getDerivationKeys(derivation) {
  const lineOffsets = {
    pagedown: 1,
    arrowright: 1,
    arrowdown: 1,
    " ": 1,
    pageup: -1,
    arrowleft: -1,
    arrowup: -1,
    home: Number.NEGATIVE_INFINITY,
    r: Number.NEGATIVE_INFINITY,
    end: Number.POSITIVE_INFINITY,
    n: 0,
  };
  return Object.fromEntries(
    Object.entries(lineOffsets).map(([key, delta]) => [
      key,
      () => stepDerivation(derivation, delta),
    ]),
  );
}

/** Whether the focused element needs the key. @param {KeyboardEvent} event */
function isKeyReserved({ target, key }) {
  const element = /** @type {Element} */ (target);
  if (element.closest(TEXT_ENTRY)) return true;
  return key === " " && element.matches(":is(button, select):focus-visible");
}

/**
 * Enters presentation mode (full screen, large fonts and marks) until Escape is pressed.
 * @param {Shell} shell
 */
export function startPresenting(shell) {
  const { player, presets } = shell;
  if (!viewSelector) mountViewMenu(shell);
  const controller = new AbortController();
  const { signal } = controller;
  const controls = createElement(
    "button",
    { "aria-pressed": "true" },
    t("classroom.present.controls"),
  );
  const exitButton = createElement("button", {}, t("classroom.present.exit"));
  const bar = createElement(
    "span",
    { id: "presenter" },
    viewSelector.element,
    controls,
    exitButton,
  );
  const keyHint = createElement(
    "p",
    { id: "presenter-keys", role: "status" },
    t("classroom.present.keys"),
  );
  const toggleControls = () => {
    controls.ariaPressed = String(!root.classList.toggle("no-controls"));
  };
  const stopPresenting = () => {
    controller.abort();
    viewSelector.choose(0);
    bar.remove();
    keyHint.remove();
    root.classList.remove("presenting", "no-controls");
    if (document.fullscreenElement) document.exitFullscreen();
    scaleMarks();
    getElement("present").focus();
  };
  controls.onclick = toggleControls;
  exitButton.onclick = stopPresenting;

  /** @type {Record<string, () => void>} */
  const keys = {
    pagedown: () => player.step(1),
    pageup: () => player.step(-1),
    a: () => clickInRun(getElement("reveal")),
    d: () => viewSelector.choose(viewSelector.element.selectedIndex + 1),
    c: toggleControls,
    escape: stopPresenting,
  };
  for (let i = 0; i < 9; i++) keys[i + 1] = () => clickInRun(presets.buttons[i]);
  /** @param {KeyboardEvent} event */
  const handleKey = (event) => {
    const derivation = getDerivations()[getPresentedIndex() ?? -1];
    const handler = { ...keys, ...(derivation && getDerivationKeys(derivation)) }[
      event.key.toLowerCase()
    ];
    if (!handler || isKeyReserved(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    // The transport, a focused slider or a menu would otherwise handle the key too.
    event.preventDefault();
    handler();
  };
  addEventListener("keydown", handleKey, { signal, capture: true });
  addEventListener("resize", scaleMarks, { signal });
  root.addEventListener("fullscreenchange", () => document.fullscreenElement || stopPresenting(), {
    signal,
  });

  getElement("classroom").append(bar);
  getElement("lesson").append(keyHint);
  root.classList.add("presenting");
  scaleMarks();
  scrollTo(0, 0);
  // Phones may lack the Fullscreen API; the large fonts still apply.
  if (document.fullscreenEnabled) root.requestFullscreen().catch(() => {});
}
