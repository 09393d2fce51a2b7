// The table beside a pinned run: each setting that differs, then both runs' statistics.

import { listHandles } from "../lesson/positions.js";
import { getControlsAt } from "../lesson/state_updates.js";
import { formatNumber, t } from "../lib/text.js";

/** @typedef {import("../lesson/presentation.js").PresentedFrame & {state: LessonState}} ComparedRun */
/** A label, the value as text, and the exact value if the text is a summary of it. @typedef {[string, string, unknown?]} Setting */

const ABSENT = "–";

/** @param {LessonOutline} outline @param {ComparedRun} pinned @param {ComparedRun} live @returns {TableBlock} */
export function createComparisonTable(outline, pinned, live) {
  const settings = pairByLabel(listSettings(outline, pinned), listSettings(outline, live)).filter(
    ([, before, after]) => JSON.stringify(before) !== JSON.stringify(after),
  );
  const rows = [...settings, ...pairByLabel(pinned.frame.stats, live.frame.stats)].map(
    ([label, before, after]) => [label, before?.[0] ?? ABSENT, after?.[0] ?? ABSENT],
  );
  return {
    kind: "table",
    header: ["", t("export.pinned"), t("export.now")],
    rows: rows.map((row) => row.map((value) => ({ value }))),
    current: [],
    large: false,
    row_headers: true,
  };
}

/** @param {Setting[]} pinned @param {Setting[]} live */
function pairByLabel(pinned, live) {
  const [before, after] = [pinned, live].map(
    (settings) =>
      new Map(
        settings.map(([label, text, exact]) => [label, /** @type {const} */ ([text, exact])]),
      ),
  );
  const labels = new Set([...after.keys(), ...before.keys()]);
  return [...labels].map(
    (label) => /** @type {const} */ ([label, before.get(label), after.get(label)]),
  );
}

/** @param {LessonOutline} outline @param {ComparedRun} run @returns {Setting[]} */
function listSettings(outline, run) {
  const { state, frame, position } = run;
  const values = getControlsAt(state, position);
  const visibleControls = outline.controls.filter(
    ({ label, place }) => label && place !== "hidden",
  );
  const laterEdits = state.edits.filter(({ at }) => at > 0);
  return [
    [t("export.playhead"), frame.label],
    ...listDataSettings(outline, state),
    ...visibleControls.map((control) => describeControl(control, values[control.name])),
    ...listHandleSettings(outline, run),
    [t("export.changed_points"), String(state.rows.length), state.rows],
    [t("export.edits"), String(laterEdits.length), laterEdits],
    [t("export.seed"), String(state.seed)],
  ];
}

/** @param {Control} control @param {any} value @returns {Setting} */
function describeControl({ label, choices }, value) {
  if (typeof value === "boolean") return [label, t(value ? "export.on" : "export.off")];
  const choice = choices.find((choice) => choice.value === value);
  return [label, choice?.label ?? formatNumber(Number(value)), value];
}

/** @param {LessonOutline} outline @param {LessonState} state @returns {Setting[]} */
function listDataSettings({ sources }, { source: sourceName, options }) {
  const source = sources.find(({ name }) => name === sourceName);
  if (!source) {
    const columns = ["target", "features", "categories", "positive"].map(
      (name) =>
        /** @type {Setting} */ ([t(`export.${name}`), [options[name]].flat().join(", ") || ABSENT]),
    );
    return [[t("page.data"), options.name || t("export.own_table"), options.id], ...columns];
  }
  const sliders = source.sliders.map((control) => {
    const label = control.name === "seed" ? t("export.sample") : control.label;
    return describeControl({ ...control, label }, options[control.name]);
  });
  return [[t("page.data"), source.label], ...sliders];
}

/** Starts and queries that a handle sets, and where the model was dragged. @param {LessonOutline} outline @param {ComparedRun} run @returns {Setting[]} */
function listHandleSettings({ controls }, { scene, frame, state }) {
  const hiddenControls = controls.filter(({ place }) => place === "hidden");
  /** @param {string} label @param {ArrayLike<number>} xy @param {string[]} axisLabels @returns {Setting} */
  const describePosition = (label, xy, axisLabels) => {
    const coordinates = Array.from(xy).filter((_, axis) => axisLabels[axis]);
    const text = coordinates.map(formatNumber).join(", ");
    return [label, coordinates.length > 1 ? `(${text})` : text, coordinates];
  };
  return listHandles(scene, frame).flatMap(({ handle: { name, title, sets, xy }, axisLabels }) => {
    if (hiddenControls.some((control) => sets?.includes(control.name))) {
      return [describePosition(title, xy, axisLabels)];
    }
    const edits = sets ? [] : state.edits.filter(({ moves }) => name in moves);
    return edits.map(({ at, moves }) => {
      const label = at ? t("export.move", { title, at }) : t("export.start", { title });
      return describePosition(label, moves[name], axisLabels);
    });
  });
}
