/** Draws the guessed positions on the plots. */
export class TapOverlay {
  /** @type {Guess[]} */
  #guesses = [];

  /** @param {Shell} shell */
  constructor(shell) {
    const { player } = shell;
    this.shell = shell;
    // A scene can add panels, which exist by the next animation frame.
    player.client.sceneArrived.on(
      () => this.#guesses.length && requestAnimationFrame(() => this.show(this.#guesses)),
    );
  }

  /** @param {Guess[]} guesses */
  show(guesses) {
    const { panelGrid } = this.shell;
    if (!guesses.length && !this.#guesses.length) return;
    this.#guesses = guesses;
    for (const plot of list2dPlots(panelGrid)) {
      const coordinates = guesses.flatMap(({ tap }) =>
        tap?.panel === getPanelName(plot) ? tap.xy : [],
      );
      if (!coordinates.length && !plot.guessLayers.length) continue;
      const size = coordinates.length > 100 ? 5 : 8;
      const style = {
        color: "accent",
        shape: "cross",
        size,
        width: 2,
        hollow: false,
        opacity: 0.75,
      };
      const xy = Float64Array.from(coordinates);
      plot.guessLayers = xy.length
        ? [{ kind: "points", xy, groups: null, ids: null, ...style }]
        : [];
      plot.paint();
    }
  }
}

/** A tap on a 3-D view has no unique position. @param {Shell["panelGrid"]} panelGrid */
export const list2dPlots = (panelGrid) => panelGrid.plots.filter(({ plot }) => !plot.z);

/** @param {import("../panels/plot.js").PlotPanel} plot */
export const getPanelName = (plot) => plot.element.dataset.panel ?? "";
