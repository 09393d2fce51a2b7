import { getElement, ROOT_URL } from "../lib/dom.js";
import { readStored } from "./storage.js";

/**
 * Resolves with the first scene; until then, decoding the URL fragment may be pending.
 * @param {Shell} shell
 */
const waitForScene = ({ player }) =>
  new Promise((resolve) => {
    if (player.client.scene) resolve(null);
    else player.client.sceneArrived.on(resolve);
  });

/** @param {Shell} shell */
async function startLeading(shell) {
  const [module] = await Promise.all([import("./leader.js"), waitForScene(shell)]);
  return module.getOrCreateLeader(shell);
}

/** Whether this page was loaded from an experiment link, and not by a reload or by Fitscope itself. */
function isOpenedFromLink() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const isExternal = !document.referrer.startsWith(ROOT_URL.href);
  return navigation.type === "navigate" && isExternal && Boolean(location.hash);
}

/** @param {Shell} shell @param {StudentRole} student */
async function startFollowing(shell, student) {
  if (isOpenedFromLink()) student.following = false;
  const [{ Follower }] = await Promise.all([import("./follower.js"), waitForScene(shell)]);
  return new Follower(shell, student);
}

/** @param {Shell} shell */
export function mountClassroom(shell) {
  getElement("share").onclick = async () => (await import("./share.js")).openShare(shell.editor);
  getElement("present").onclick = async () => (await import("./present.js")).startPresenting(shell);
  getElement("room").onclick = async () => (await startLeading(shell)).invitation.open();

  if ("embed" in document.documentElement.dataset) {
    import("./embed.js").then(({ mountEmbed }) => mountEmbed(shell));
  } else {
    const role = readStored("role");
    if (role?.leads) startLeading(shell);
    else if (role) startFollowing(shell, role);
    // A page restored from the back/forward cache may hold a stale room role.
    addEventListener("pageshow", ({ persisted }) => {
      if (persisted && (role || readStored("role"))) location.reload();
    });
  }
}
