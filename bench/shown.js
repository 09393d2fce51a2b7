// Runs before the page's scripts. Both applications are timed alike: a plot counts as displayed at
// the end of the first animation frame in which it is complete.
window.shown = (isComplete) =>
  new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("no picture in 60 s")), 60000);
    const check = () => (isComplete() ? resolve(performance.now()) : checkAfterFrame());
    // "user-blocking" precedes other tasks queued on this frame, which can take 100 ms.
    const checkAfterFrame = () =>
      requestAnimationFrame(() => scheduler.postTask(check, { priority: "user-blocking" }));
    checkAfterFrame();
  });

const countElements = (selector) => document.querySelectorAll(selector).length;
const onFitscope = location.pathname.startsWith("/lessons/");

let painted = false;
window.Worker = class extends Worker {
  constructor(...args) {
    super(...args);
    this.addEventListener("message", () => (painted = true));
  }
};

/** Both lessons have three plots. @param points how many Dash draws, at least */
const hasAllPlots = (points) =>
  countElements(".js-plotly-plot:not(.blank) .xaxislayer-above:has(.xtick)") === 3 && (onFitscope ? painted : countElements(".point") > points);

window.firstPicture = window.shown(() => hasAllPlots(200));

/** Navigates from k-means, and returns the milliseconds until the next lesson is displayed. */
window.nextPicture = async () => {
  const start = performance.now();
  painted = false;
  document.querySelector("a[href$=logistic-regression]").click();
  const hasNavigated = () => !onFitscope || countElements("[data-panel=sigmoid]");
  return (await window.shown(() => hasNavigated() && hasAllPlots(400))) - start;
};

/** Sets k in the k-means lesson, and returns the milliseconds until the result is displayed. */
window.setK = async (k) => {
  const start = performance.now();
  if (onFitscope) {
    const { editor, renderProgress, player } = window.shell;
    // The seed does not affect this initialization, but it prevents a scene cache hit.
    editor.state = { ...editor.state, seed: editor.state.seed + 1 };
    const slider = document.querySelector("[data-control=k] input");
    slider.value = k;
    slider.dispatchEvent(new Event("input"));
    const hasScene = () => player.client.isCurrent && player.frame && countElements(".handle") === k;
    const isDrawn = () => hasScene() && renderProgress.completed === renderProgress.submitted;
    return (await window.shown(isDrawn)) - start;
  }
  const redrawn = new Set();
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    chart.once("plotly_afterplot", () => redrawn.add(chart));
  }
  document.querySelectorAll("#k input")[k - 1].click();
  return (await window.shown(() => redrawn.size === 3 && countElements("#panel2 .trace") === k)) - start;
};
