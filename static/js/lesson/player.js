import { Debouncer } from "../lib/debounce.js";
import { clamp } from "../lib/dom.js";
import { Signal } from "../lib/signal.js";
import { SceneClient } from "./scene_client.js";

/** @typedef {{frame: Frame, previousFrame: Frame | null, fraction: number}} DrawRequest */

const TRANSITION_MS = 350;
const MAX_TRANSITION_RATE = 8; // ticks per second
const SCRUB_INTERVAL_MS = 150;
const SCRUB_PREFETCH_TICKS = 60; // ticks on either side of the playhead
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** The playhead. Play, pause, step and seek only move it; frames are fetched on demand. */
export class Player {
  /** The playhead in timeline units. Unlike `tick`, it stays valid across scenes. */
  position = 0;
  tick = 0;
  playing = false;
  speed = 1;
  /** True during a drag: the playhead does not advance, but `playing` is unchanged. */
  suspended = false;
  client = new SceneClient(() => this.position);
  /** @type {Frame | null} */
  frame = null;
  /** Emitted with each frame to draw. @type {Signal<DrawRequest>} */
  drawRequested = new Signal();
  /** Emitted immediately before `drawRequested`. */
  beforeDraw = new Signal();
  /** Emitted on play, pause, seek and speed change. */
  transportChanged = new Signal();

  /** @type {Frame | null} */
  #previousFrame = null;
  #displayedTick = 0;
  #changedAt = 0;
  #pendingTicks = 0; // accumulated fractional ticks
  #lastTime = 0;
  #animationFrameId = 0;
  #prefetch = new Debouncer(150);
  #scrubbing = false;
  #steppedAt = 0;

  constructor() {
    this.client.sceneArrived.on(() => {
      this.frame = null;
      this.#previousFrame = null;
      this.#scrubbing = false;
      this.tick = this.#findTick(this.position);
      // During a drag, draw on an animation frame, or two scenes could share one. Otherwise draw
      // once all listeners have the scene: the worker waits for its own animation frame.
      if (this.suspended) this.redraw();
      else queueMicrotask(() => this.#refresh(performance.now()));
    });
    this.client.framesArrived.on(() => {
      if (this.frame !== this.client.frames.get(this.tick)) this.redraw();
    });
  }

  get lastTick() {
    return (this.client.scene?.timeline.at.length ?? 1) - 1;
  }

  get rate() {
    return (this.client.scene?.timeline.rate ?? 1) * this.speed;
  }

  /** The position of the displayed frame; less than `position` if the run ends earlier. */
  get displayedPosition() {
    return Math.min(this.position, this.client.scene?.timeline.at[this.tick] ?? 0);
  }

  /** Whether the next animation frame draws a new frame, and so repaints every plot. */
  get isFramePending() {
    const frame = this.client.frames.get(this.tick);
    return Boolean(this.#animationFrameId && frame && frame !== this.frame);
  }

  play() {
    if (this.tick === this.lastTick && this.client.isCurrent) this.#moveTo(0);
    this.#pendingTicks = 0.8; // shortens the delay before the first step
    this.#lastTime = performance.now();
    this.#setPlaying(true);
  }

  pause() {
    this.#setPlaying(false);
  }

  /** Discards the scene and resets playback. */
  clear() {
    this.client.clear();
    [this.frame, this.#previousFrame, this.tick, this.playing, this.speed] = [
      null,
      null,
      0,
      false,
      1,
    ];
  }

  /** Pauses and moves the playhead by `ticks`. @param {number} ticks */
  step(ticks) {
    // Two steps within SCRUB_INTERVAL_MS indicate a slider, a handle or key repeat.
    const now = performance.now();
    this.#scrubbing = now - this.#steppedAt < SCRUB_INTERVAL_MS;
    this.#steppedAt = now;
    this.#moveTo(this.tick + ticks);
    this.#setPlaying(false);
  }

  /** @param {number} tick */
  seek(tick) {
    this.#moveTo(tick);
    this.#setPlaying(this.playing);
  }

  /**
   * Seeks to `position`, which may refer to a scene that has not arrived yet.
   * @param {number} position
   */
  seekPosition(position) {
    this.position = position;
    this.#pendingTicks = 0;
    if (this.client.isCurrent) this.tick = this.#findTick(position);
    this.#setPlaying(this.playing);
  }

  redraw() {
    this.#animationFrameId ||= requestAnimationFrame((time) => this.#refresh(time));
  }

  /** @param {number} position */
  #findTick(position) {
    return Math.max(this.client.scene?.timeline.at.findLastIndex((at) => at <= position) ?? 0, 0);
  }

  /** @param {number} tick */
  #moveTo(tick) {
    this.tick = clamp(tick, 0, this.lastTick);
    this.position = this.client.scene?.timeline.at[this.tick] ?? 0;
  }

  /** @param {boolean} playing */
  #setPlaying(playing) {
    this.playing = playing;
    this.transportChanged.emit();
    this.redraw();
  }

  /** @param {number} elapsed seconds */
  #advance(elapsed) {
    if (this.suspended || !this.client.isCurrent) return;
    this.#pendingTicks += Math.min(elapsed, 0.1) * this.rate;
    // A threshold below 1 avoids stutter at one tick per animation frame.
    for (
      ;
      this.#pendingTicks > 0.98 && this.client.frames.has(this.tick + 1);
      this.#pendingTicks--
    ) {
      this.#moveTo(this.tick + 1);
    }
    this.#pendingTicks = Math.min(this.#pendingTicks, 1);
    if (this.tick === this.lastTick) this.#setPlaying(false);
  }

  /** @param {number} time */
  #refresh(time) {
    cancelAnimationFrame(this.#animationFrameId);
    this.#animationFrameId = 0;
    if (this.playing) this.#advance(Math.max(time - this.#lastTime, 0) / 1000);
    this.#lastTime = time;
    const frame = this.client.frames.get(this.tick);
    this.#requestFrames(Boolean(frame));
    if (this.playing) this.redraw();
    if (!frame) return;
    if (frame === this.frame && !this.#previousFrame && this.playing) return;
    if (frame !== this.frame) {
      const adjacent = Math.abs(this.tick - this.#displayedTick) === 1;
      const interpolates =
        adjacent && this.rate < MAX_TRANSITION_RATE && !reducedMotion.matches && !this.suspended;
      this.#previousFrame = interpolates ? this.frame : null;
      [this.frame, this.#displayedTick, this.#changedAt] = [frame, this.tick, time];
    }
    const progress = (time - this.#changedAt) / Math.min(TRANSITION_MS, 1000 / this.rate);
    if (progress >= 1) this.#previousFrame = null;
    this.beforeDraw.emit();
    this.drawRequested.emit({
      frame,
      previousFrame: this.#previousFrame,
      fraction: 1 - (1 - Math.min(progress, 1)) ** 2,
    });
    if (this.#previousFrame) this.redraw();
  }

  /** @param {boolean} hasFrame whether the frame at `tick` is cached */
  #requestFrames(hasFrame) {
    this.#prefetch.cancel();
    if (this.playing && !this.suspended)
      return this.client.requestFrames(this.tick, 5 + Math.ceil(this.rate));
    if (!hasFrame) return this.client.requestFrames(this.tick, 0);
    // Scrubbing reaches nearby ticks faster than a round trip, so prefetch in both directions.
    if (this.#scrubbing && this.client.isCurrent)
      return this.client.requestFrames(this.tick, SCRUB_PREFETCH_TICKS, SCRUB_PREFETCH_TICKS);
    // Debounced, so that a drag's requests never queue behind a prefetch.
    this.#prefetch.schedule(() => this.client.requestFrames(Math.max(this.tick - 2, 0), 12));
  }
}
