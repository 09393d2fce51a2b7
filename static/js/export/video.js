import { t } from "../lib/text.js";
import { waitForRender } from "../render/canvas_proxy.js";
import { Screenshot } from "./screenshot.js";

const MAX_DURATION_SECONDS = 20;
const FRAME_MS = 1000 / 30;
// MP4 is preferred, because presentation software supports it.
const MIME_TYPES = ["video/mp4;codecs=avc1", "video/webm;codecs=vp8", "video/mp4"];

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Plays the run from its start while recording it. Pausing ends the recording early.
 * @param {import("../panels/panel_grid.js").PanelGrid} panelGrid
 * @param {import("../lesson/player.js").Player} player
 */
export async function recordVideo(panelGrid, player) {
  const mimeType = MIME_TYPES.find((type) => window.MediaRecorder?.isTypeSupported(type));
  if (!mimeType) throw new Error(t("video.unsupported"));
  const { speed } = player;
  player.step(-player.lastTick);
  while (player.frame !== player.client.frames.get(0)) await sleep(30);
  const screenshot = new Screenshot(panelGrid, 1280);
  const stream = screenshot.canvas.captureStream();
  const recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 4e6 });
  /** @type {Promise<Blob>} */
  const recorded = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => resolve(data);
  });
  /** Draws video frames for `minimumMs`, and for as long as the run plays. @param {number} minimumMs */
  const drawFrames = async (minimumMs) => {
    const end = performance.now() + minimumMs;
    do await Promise.all([screenshot.draw(), sleep(FRAME_MS)]);
    while (player.playing || performance.now() < end);
  };
  await waitForRender();
  await screenshot.draw();
  recorder.start();
  await drawFrames(500);
  player.speed *= Math.max(1, player.lastTick / player.rate / MAX_DURATION_SECONDS);
  player.play();
  await drawFrames(0);
  await drawFrames(1000);
  recorder.stop();
  player.speed = speed;
  const video = await recorded;
  // An encoder that fails after it has started delivers no data.
  if (!video.size) throw new Error(t("video.unsupported"));
  return video;
}
