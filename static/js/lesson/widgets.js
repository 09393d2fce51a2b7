import { createElement } from "../lib/dom.js";
import { formatNumber } from "../lib/text.js";
import { createNumberField } from "./number_field.js";

/**
 * @typedef {{element: HTMLElement, show: (value: any) => void}} Widget
 * @typedef {{beginDrag: () => void, endDrag: () => void}} Gesture
 */

const SLIDER_STEP_COUNT = 200; // for a slider without `step`
let nextControlId = 0;

/** @param {Control} control @param {(value: any) => void} setValue @param {Gesture} gesture @returns {Widget} */
export function createWidget(control, setValue, gesture) {
  const fitsInline = control.choices.reduce((sum, { label }) => sum + label.length + 3, 0) <= 36;
  const create =
    { boolean: createToggle, choice: fitsInline ? createSegmentedControl : createMenu }[
      control.type
    ] ?? createSlider;
  const widget = create(control, setValue, gesture);
  widget.element.classList.add("control");
  widget.element.dataset.control = control.name;
  if (control.help) widget.element.title = control.help;
  return widget;
}

/** @param {Control} control @param {(value: any) => void} setValue @returns {Widget} */
function createToggle({ label }, setValue) {
  const input = createElement("input", {
    type: "checkbox",
    role: "switch",
    onchange: () => setValue(input.checked),
  });
  const element = createElement(
    "label",
    { class: "toggle" },
    createElement("span", {}, label),
    input,
  );
  return { element, show: (checked) => Object.assign(input, { checked }) };
}

/** @param {Pick<Control, "label" | "choices">} control @param {(value: any) => void} setValue @returns {Widget} */
export function createMenu({ label, choices }, setValue) {
  const id = `control-${nextControlId++}`;
  const onchange = () => setValue(choices[select.selectedIndex].value);
  const select = createElement(
    "select",
    { id, onchange },
    ...choices.map((c) => createElement("option", {}, c.label)),
  );
  return {
    element: createElement(
      "div",
      { class: "menu" },
      createElement("label", { for: id }, label),
      select,
    ),
    show: (value) => {
      select.selectedIndex = choices.findIndex((choice) => choice.value === value);
    },
  };
}

/**
 * @param {{label: string, choices: {value: any, label: string, icon?: Node}[]}} control
 * @param {(value: any) => void} setValue @returns {Widget}
 */
export function createSegmentedControl({ label, choices }, setValue) {
  const name = `control-${nextControlId++}`;
  const inputs = choices.map(({ value }) =>
    createElement("input", { type: "radio", name, onchange: () => setValue(value) }),
  );
  const options = choices.map(({ label, icon }, i) =>
    createElement("label", {}, inputs[i], icon ?? "", label),
  );
  const parts = [
    createElement("legend", {}, label),
    createElement("div", { class: "segments" }, ...options),
  ];
  return {
    element: createElement("fieldset", {}, ...parts),
    show: (value) => {
      for (const [i, input] of inputs.entries()) input.checked = choices[i].value === value;
    },
  };
}

/** @param {Control} control @param {(value: any) => void} setValue @param {Gesture} gesture @returns {Widget} */
function createSlider({ label, type, min, max, step, log }, setValue, gesture) {
  const id = `control-${nextControlId++}`;
  const isInteger = type === "integer";
  const range = log
    ? { min: 0, max: SLIDER_STEP_COUNT, step: 1 }
    : { min, max, step: step ?? (isInteger ? 1 : (max - min) / SLIDER_STEP_COUNT) };
  const input = createElement("input", { id, type: "range", ...range });
  const field = createNumberField(label, { min, max, integer: isInteger }, setValue);
  input.oninput = () => {
    const position = input.valueAsNumber;
    const value = log
      ? Number((min * (max / min) ** (position / SLIDER_STEP_COUNT)).toPrecision(2))
      : position;
    setValue(Math.min(Math.max(isInteger ? Math.round(value) : value, min), max));
  };
  input.onpointerdown = () => {
    gesture.beginDrag();
    const controller = new AbortController();
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => controller.abort(), { signal: controller.signal });
    }
    controller.signal.onabort = () => gesture.endDrag();
  };
  /** @param {number} value */
  const show = (value) => {
    const position = log
      ? (SLIDER_STEP_COUNT * Math.log(value / min)) / Math.log(max / min)
      : value;
    // Values are rounded, so moving the thumb onto one would trap the arrow keys.
    if (!log || document.activeElement !== input || Math.abs(position - input.valueAsNumber) > 8) {
      input.valueAsNumber = Number(position);
    }
    field.show(Number(value));
    input.ariaValueText = formatNumber(Number(value));
  };
  const parts = [createElement("label", { for: id }, label), field.element, input];
  return { element: createElement("div", { class: "slider" }, ...parts), show };
}
