// The dialog step that previews a table and assigns column roles.

import { createMenu } from "../lesson/widgets.js";
import { createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { assignAxis, validateColumns } from "./column_validation.js";
import { closeDialog, createButton, formatCount, showStep } from "./dialog.js";
import { createPreview } from "./preview.js";
import { encodePoints } from "./row_coding.js";
import { appendLikelyFeatures, getDefaultFeatures, guessColumns } from "./table_state.js";

/**
 * @param {object} step
 * @param {LessonOutline} step.outline
 * @param {string} step.name
 * @param {UserTable} step.table
 * @param {PointChange[]} step.points
 * @param {Columns} step.start with a null target if the user must choose it
 * @param {string[]} step.notes shown before the reader's
 * @param {Node[]} step.tools
 * @param {Node[]} step.reading
 * @param {(selection: Columns) => void} step.onChange
 * @param {(selection: Columns) => void} step.onConfirm
 * @param {(selection: Columns) => void} step.onEdit
 */
export function showColumns(step) {
  const { outline, name, table, points, start, tools, reading, onChange, onConfirm, onEdit } = step;
  const { task } = outline;
  let selection = start;
  let hasDefaultFeatures = start.target === null;
  const roles = createElement("div", { class: "roles" });
  const guess = guessColumns(task, table).target;
  const question = createElement(
    "p",
    { class: "question" },
    createElement("b", {}, t("own_data.ask_target")),
    guess === null ? "" : t("own_data.target_hint", { name: guess }),
  );
  const pointsNote = createElement("p", { class: "points", role: "status" });
  const status = createElement("p", { role: "status" });
  const submit = createButton("use", () => onConfirm(selection), { class: "primary" });
  const preview = createPreview(table, () => selection, updateSelection);

  /** @param {Partial<Columns>} changes */
  function updateSelection(changes) {
    selection = { ...selection, ...changes };
    const { target } = selection;
    hasDefaultFeatures &&= !changes.features;
    if (hasDefaultFeatures && changes.target)
      selection.features = getDefaultFeatures(outline, table, target);
    selection.features = selection.features.filter((feature) => feature !== target);
    selection.categories = selection.categories?.filter((column) => column !== target);
    const { rowCount, classes, errorMessage } = validateColumns(task, table, selection);
    if (!classes.includes(selection.positive)) selection.positive = classes.at(-1) ?? null;
    if (classes.length <= 2) selection.against_rest = false;

    const focused = document.activeElement?.closest("[data-role]")?.getAttribute("data-role");
    roles.replaceChildren(
      ...createRoleControls(outline, table, selection, classes, updateSelection),
    );
    /** @type {HTMLElement | null} */
    (roles.querySelector(`[data-role="${focused}"] :is(select, input, button)`))?.focus();
    preview.refresh();
    if (Object.keys(changes).length) onChange(selection);
    const needsTarget = task !== "clustering" && target === null;
    question.hidden = !needsTarget;
    roles.classList.toggle("needs-target", needsTarget);
    pointsNote.hidden = !points.length || Boolean(errorMessage);
    if (!pointsNote.hidden)
      pointsNote.textContent = describePoints(outline, table, selection, points);

    const dropped = table.rows.length - rowCount;
    const summary = [
      t("own_data.rows_used", { count: rowCount, rows: formatCount(rowCount) }),
      t("own_data.features_used", { count: selection.features.length }),
      ...(dropped ? [t("own_data.dropped", { count: dropped, rows: formatCount(dropped) })] : []),
    ];
    status.textContent = errorMessage || summary.join(" · ");
    status.className = errorMessage ? "problem" : "";
    submit.disabled = Boolean(errorMessage);
  }

  updateSelection({});
  const messages = [...step.notes, ...(table.notes ?? []).map(({ message }) => message)];
  const notes = messages.map((message) => createElement("li", {}, message));
  showStep({
    kind: "columns",
    title: name,
    tools: [createButton("edit_cells", () => onEdit(selection)), ...tools],
    body: [
      ...(notes.length ? [createElement("ul", { class: "notes", tabindex: 0 }, ...notes)] : []),
      ...reading,
      question,
      roles,
      pointsNote,
      preview.element,
    ],
    footer: [status, createButton("cancel", closeDialog), submit],
  });
}

/**
 * Returns a message that says whether the edited points stay active.
 * @param {LessonOutline} outline @param {UserTable} table @param {Columns} selection @param {PointChange[]} points
 */
function describePoints(outline, table, selection, points) {
  const { inactiveCount: count, inactiveColumns } = encodePoints(outline, table, selection, points);
  if (!count) return t("own_data.points.kept", { count: points.length });
  return t("own_data.points.inactive", { count, columns: inactiveColumns.slice(0, 20).join(", ") });
}

/**
 * @param {LessonOutline} outline @param {UserTable} table @param {Columns} selection @param {any[]} classes
 * @param {(changes: Partial<Columns>) => void} updateSelection
 */
function createRoleControls({ task }, table, selection, classes, updateSelection) {
  const { columns } = table;
  const { features, target } = selection;
  /** @param {string} role @param {any[]} values @param {any} value @param {(value: any) => void} setValue */
  const createControl = (role, values, value, setValue) => {
    const choices = values.map((value) => ({ value, label: String(value) }));
    const widget = createMenu({ label: t(`own_data.roles.${role}`), choices }, setValue);
    widget.show(value);
    if (role === "target" && value === null) {
      // Appended, since the widget maps option indexes to `choices`.
      const attributes = { disabled: true, hidden: true, selected: true };
      const select = widget.element.querySelector("select");
      select?.append(createElement("option", attributes, t("own_data.roles.choose")));
      select?.setAttribute("autofocus", "");
    }
    widget.element.dataset.role = role;
    return widget.element;
  };
  const controls = [];
  if (task !== "clustering") {
    const candidates = columns.filter(({ type }) => task === "classification" || type === "number");
    const names = candidates.map(({ name }) => name);
    controls.push(createControl("target", names, target, (target) => updateSelection({ target })));
    if (target === null) return controls;
  }
  const others = columns.map(({ name }) => name).filter((name) => name !== target);
  const axes = task === "regression" ? ["across", "second"] : ["across", "up"];
  const visibleAxes = task === "regression" && features.length < 2 ? axes.slice(0, 1) : axes;
  for (const [axis, role] of visibleAxes.entries()) {
    const setValue = (/** @type {string} */ name) =>
      updateSelection({ features: assignAxis(features, axis, name) });
    controls.push(createControl(role, others, features[axis], setValue));
  }
  if (classes.length > 1) {
    controls.push(
      createControl("positive", classes, selection.positive, (positive) =>
        updateSelection({ positive }),
      ),
    );
  }
  if (classes.length > 2) {
    const onchange = () => updateSelection({ against_rest: checkbox.checked });
    const checkbox = createElement("input", {
      type: "checkbox",
      checked: Boolean(selection.against_rest),
      onchange,
    });
    const attributes = { "data-role": "rest", title: t("own_data.roles.rest_help") };
    controls.push(createElement("label", attributes, checkbox, t("own_data.roles.rest")));
  }
  const axisCount = task === "regression" ? 1 : 2;
  const hasExtraFeatures = features.length > axisCount;
  const alternativeFeatures = hasExtraFeatures
    ? features.slice(0, axisCount)
    : appendLikelyFeatures(task, table, selection);
  const toggleButton = createButton(hasExtraFeatures ? "only_axes" : "all_likely", () =>
    updateSelection({ features: alternativeFeatures }),
  );
  toggleButton.hidden = alternativeFeatures.length === features.length;
  return [...controls, createElement("div", { "data-role": "only" }, toggleButton)];
}
