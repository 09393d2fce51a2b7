import { createElement, getElement } from "../lib/dom.js";
import { t } from "../lib/text.js";

/** Keeps the controls that `?controls=` names, or else the main ones. @param {LessonOutline} outline */
function arrangeControls({ controls }) {
  const requestedNames = new URLSearchParams(location.search).get("controls")?.split(",");
  for (const { name, place } of controls) {
    const widget = getElement("side").querySelector(`[data-control="${name}"]`);
    const isVisible = requestedNames ? requestedNames.includes(name) : place === "main";
    if (widget) getElement(isVisible ? "controls" : "more-controls").append(widget);
  }
}

/** Gives the scene's grid tracks a minimum size, so that no plot collapses. @param {Scene} scene */
function setGridTracks({ layout, columns, rows }) {
  const grid = layout.split("/").map((row) => row.trim().split(/\s+/));
  const minWidth = `min(13rem, ${100 / grid[0].length}% - 0.4rem)`;
  const widths = grid[0].map((_, i) => `minmax(${minWidth}, ${columns[i] ?? 1}fr)`);
  const heights = grid.map((_, i) => `minmax(min-content, ${rows[i] ?? 1}fr)`);
  getElement("panels").style.gridTemplateColumns = widths.join(" ");
  getElement("panels").style.gridTemplateRows = heights.join(" ");
}

/** Sets up embed mode; modes.css provides the layout. @param {Shell} shell */
export function mountEmbed({ editor, player }) {
  editor.onLesson(arrangeControls);
  if (player.client.scene) setGridTracks(player.client.scene);
  player.client.sceneArrived.on(setGridTracks);
  const link = createElement("a", { id: "unembed", target: "_blank" }, t("classroom.embed.open"));
  const query = `?lang=${document.documentElement.lang}`;
  const updateHref = () => link.setAttribute("href", location.pathname + query + location.hash);
  link.onpointerdown = link.onfocus = updateHref;
  updateHref();
  getElement("lesson").append(link);
}
