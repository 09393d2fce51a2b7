// Display state that is not part of the experiment: plot viewports and derivations.

import {
  countVisibleLines,
  getDerivations,
  getPresentedIndex,
  presentDerivation,
  scrollToLastLine,
  setVisibleLines,
} from "../lesson/derivations.js";
import { getPanelName } from "./tap_overlay.js";

/** @param {Shell} shell @returns {ViewState} */
export function captureViewState({ player, panelGrid }) {
  const viewports = panelGrid.plots.map(
    (plot) => /** @type {const} */ ([getPanelName(plot), plot.viewport]),
  );
  return {
    plots: Object.fromEntries(viewports.filter(([, { zoom, angles }]) => zoom || angles)),
    derivations: captureDerivations(),
    active_derivation: getPresentedIndex() ?? (player.playing ? null : findDerivationOnScreen()),
  };
}

/** @returns {DerivationState[]} */
export const captureDerivations = () =>
  getDerivations().map((details) => ({
    open: details.open,
    line_count: countVisibleLines(details),
  }));

/** Returns the index of the open derivation with the most height on screen, or null. */
function findDerivationOnScreen() {
  const heights = getDerivations().map((details) => {
    if (!details.open) return 0;
    const { top, bottom } = details.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  });
  const maxHeight = Math.max(...heights);
  return maxHeight > 0 ? heights.indexOf(maxHeight) : null;
}

/** @param {Shell["panelGrid"]} panelGrid @param {ViewState} view */
export function applyViewports(panelGrid, { plots }) {
  for (const plot of panelGrid.plots) {
    plot.setViewport(plots[getPanelName(plot)] ?? { zoom: null, angles: null });
  }
}

/** @param {ViewState} view */
export function applyDerivations({ derivations, active_derivation: activeIndex }) {
  if (document.documentElement.matches(".presenting")) presentDerivation(activeIndex);
  for (const [index, details] of getDerivations().entries()) {
    details.open = derivations[index]?.open ?? false;
    setVisibleLines(details, derivations[index]?.line_count ?? 1);
  }
}

/** Scrolls to the active derivation, or to the plots if there is none. @param {ViewState} view */
export function scrollToActiveContent({ active_derivation: activeIndex }) {
  const details = getDerivations()[activeIndex ?? -1];
  if (!details) return scrollTo(0, 0);
  details.scrollIntoView();
  scrollToLastLine(details);
}
