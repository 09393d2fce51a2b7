import { clamp } from "../lib/dom.js";
import { Signal } from "../lib/signal.js";
import {
  applyControls,
  applyMove,
  applyRowChanges,
  flattenEdits,
  getNextRowId,
} from "./state_updates.js";

const UNDO_DEPTH = 100;

/** Holds the lesson state and its undo history, and applies the user's edits. */
export class Editor {
  /** @type {"move" | "add" | "erase" | "place"} */
  tool = "move";
  /** The class index of added points. */
  brushClass = 0;
  dragging = false;
  changed = new Signal();
  dragEnded = new Signal();
  /** Emitted after in-page navigation to another lesson. @type {Signal<LessonOutline>} */
  lessonChanged = new Signal();
  /** @type {LessonState[]} */
  undoStack = [];
  /** @type {LessonState[]} */
  redoStack = [];
  #undoRecorded = false;

  /** @param {LessonOutline} outline @param {import("./player.js").Player} player */
  constructor(outline, player) {
    this.outline = outline;
    this.player = player;
    this.state = outline.presets[0].state;
  }

  /**
   * Calls `listener` now and after each lesson change.
   * @param {(outline: LessonOutline) => void} listener
   */
  onLesson(listener) {
    listener(this.outline);
    this.lessonChanged.on(listener);
  }

  /** Resets the editor for another lesson. Call `open` next. @param {LessonOutline} outline */
  switchLesson(outline) {
    Object.assign(this, { outline, state: outline.presets[0].state, undoStack: [], redoStack: [] });
    Object.assign(this, { tool: "move", brushClass: 0 });
    this.player.clear();
    this.lessonChanged.emit(outline);
  }

  /** Whether no drag is in progress and the scene matches the latest state. */
  get isSettled() {
    return !this.dragging && this.player.client.isCurrent;
  }

  /** The position from which an edit applies: the playhead during play, else null (the start). */
  get #editPosition() {
    const { playing, client: feed, displayedPosition: shownPosition } = this.player;
    return playing && feed.scene?.timeline.editable ? shownPosition : null;
  }

  /** Until `endDrag`, playback is suspended and all changes form one undo step. */
  beginDrag() {
    this.dragging = this.player.suspended = true;
    this.#undoRecorded = false;
  }

  endDrag() {
    this.dragging = this.player.suspended = false;
    this.dragEnded.emit();
  }

  /** @param {LessonState} state @param {boolean} [undoable] */
  commit(state, undoable = true) {
    if (undoable && !(this.dragging && this.#undoRecorded)) {
      this.undoStack = [...this.undoStack.slice(1 - UNDO_DEPTH), this.state];
      this.redoStack = [];
      this.#undoRecorded = true;
    }
    this.state = state;
    this.player.client.load(state);
    this.changed.emit();
  }

  /**
   * Commits `state` and seeks to `position`.
   * @param {LessonState} state @param {number} [position]
   */
  open(state, position = 0, undoable = true) {
    this.player.position = position;
    this.commit(state, undoable);
    this.player.seekPosition(position);
  }

  undo() {
    this.#restoreFrom(this.undoStack, this.redoStack);
  }

  redo() {
    this.#restoreFrom(this.redoStack, this.undoStack);
  }

  /** @param {LessonState[]} from @param {LessonState[]} to */
  #restoreFrom(from, to) {
    const state = from.pop();
    if (!state) return;
    to.push(this.state);
    this.commit(state, false);
  }

  /** Sets controls by name. @param {Values} values */
  setControls(values) {
    const controls = this.outline.controls.filter(({ name }) => name in values);
    if (controls.some(({ change }) => change === "restart")) {
      return this.open(applyControls({ ...flattenEdits(this.state), edits: [] }, values, null));
    }
    const live = controls.every(({ change }) => change === "live");
    this.commit(applyControls(this.state, values, live ? this.#editPosition : null));
  }

  /**
   * Sets the controls in `names` to the plot coordinates `xy`.
   * @param {AxisControls} names @param {Pair} xy
   */
  setAxisControls(names, xy) {
    /** @type {Values} */
    const values = {};
    names.forEach((name, axis) => {
      if (name === "timeline") this.seekValue(xy[axis]);
      const control = this.outline.controls.find((control) => control.name === name);
      if (!control) return;
      const value = control.type === "integer" ? Math.round(xy[axis]) : xy[axis];
      values[control.name] = clamp(value, control.min ?? value, control.max ?? value);
    });
    if (Object.keys(values).length) this.setControls(values);
  }

  /**
   * Seeks to the tick whose sweep value (or position, if there is no sweep) is nearest to `value`.
   * @param {number} value
   */
  seekValue(value) {
    const timeline = this.player.client.scene?.timeline;
    const distances = (timeline?.values ?? timeline?.at)?.map((at) => Math.abs(at - value));
    if (distances) this.player.step(distances.indexOf(Math.min(...distances)) - this.player.tick);
  }

  /** @param {string} name @param {number} id */
  selectRow(name, id) {
    if (this.state.controls[name] === id) return;
    this.commit(applyControls(this.state, { [name]: id }, null), false);
  }

  /** @param {string} name @param {Pair} xy */
  moveModel(name, xy) {
    this.player.position = this.player.displayedPosition;
    this.commit(applyMove(this.state, name, xy, this.player.position));
  }

  /** @param {RowChange[]} changes */
  changeRows(changes) {
    if (changes.length) this.commit(applyRowChanges(this.state, changes, this.#editPosition));
  }

  /** @param {number} id @param {Editing} editing @param {Pair} xy */
  moveRow(id, editing, xy) {
    this.changeRows([{ id, values: toCellValues(editing, xy) }]);
  }

  /** @param {Editing} editing @param {Pair} xy */
  addRow(editing, xy) {
    const label = editing.classes.length && {
      y: Math.min(this.brushClass, editing.classes.length - 1),
    };
    const values = { ...(label || {}), ...toCellValues(editing, xy) };
    const id = getNextRowId(this.state);
    this.changeRows([{ id, values }]);
    return id;
  }

  /** @param {number[]} ids */
  eraseRows(ids) {
    this.changeRows(ids.map((id) => ({ id, values: null })));
  }

  /** Rewinds to position 0 and flattens the user's mid-run edits. A preset's edits are kept. */
  reset() {
    const preset = this.outline.presets.find(({ name }) => name === this.state.preset);
    const hasOnlyPresetEdits =
      JSON.stringify(this.state.edits) === JSON.stringify(preset?.state.edits ?? []);
    this.player.pause();
    if (hasOnlyPresetEdits || !this.state.edits.length) this.player.seekPosition(0);
    else this.open(flattenEdits(this.state));
  }

  incrementSeed() {
    this.open({ ...flattenEdits(this.state), edits: [], seed: (this.state.seed + 1) % 2 ** 32 });
  }

  /** @param {SourceOutline} source */
  chooseSource({ name, options, controls }) {
    const state = applyControls(flattenEdits(this.state), controls, null);
    const position = this.player.client.scene?.timeline.editable ? 0 : this.player.position;
    this.open({ ...state, preset: null, source: name, options, rows: [], edits: [] }, position);
  }

  /**
   * Sets generator options. Added rows are kept; changes to generated rows are discarded.
   * @param {Values} values
   */
  setOptions(values) {
    const { options, rows } = this.state;
    const added = rows.filter(({ id }) => id < 0);
    this.commit({ ...this.state, options: { ...options, ...values }, rows: added });
  }
}

/**
 * Converts the plot coordinates `xy` to a row's cell values.
 * @param {Editing} editing @param {Pair} xy
 */
function toCellValues({ columns, classes }, xy) {
  /** @type {Record<string, number>} */
  const cells = {};
  columns.forEach((column, axis) => {
    const isClass = column === "y" && classes.length;
    const value = isClass ? clamp(Math.round(xy[axis]), 0, classes.length - 1) : xy[axis];
    if (column !== "") cells[column] = value;
  });
  return cells;
}
