import { mountControls } from "./lesson/controls.js";
import { mountDerivations } from "./lesson/derivations.js";
import { Editor } from "./lesson/editor.js";
import { mountListing } from "./lesson/listing.js";
import { mountLiveRegion } from "./lesson/live_region.js";
import { mountNarration } from "./lesson/narration.js";
import { mountLessonMenu, readOutline } from "./lesson/navigation.js";
import { Player } from "./lesson/player.js";
import { mountPositions } from "./lesson/positions.js";
import { createPresentationSignal } from "./lesson/presentation.js";
import { Presets } from "./lesson/presets.js";
import { mountRecovery } from "./lesson/recovery.js";
import { mountTools } from "./lesson/tools.js";
import { mountTransport } from "./lesson/transport.js";
import { UrlState } from "./lesson/url_state.js";
import { getElement } from "./lib/dom.js";
import { PanelGrid } from "./panels/panel_grid.js";
import { mountSources } from "./user_data/source_menu.js";
import { getInitialState } from "./user_data/table_state.js";

const player = new Player();
const editor = new Editor(readOutline(document), player);
const panelGrid = new PanelGrid(getElement("panels"), editor);
const presets = new Presets(editor);

/** The scene that the panels show. It changes with the scene's first frame. @type {Scene | null} */
let displayedScene = null;
player.drawRequested.on((request) => {
  const { scene } = player.client;
  if (scene && scene !== displayedScene) panelGrid.setScene(scene);
  displayedScene = scene;
  panelGrid.showLayers(request, presets.futureHidden);
});
editor.lessonChanged.on(() => panelGrid.clear());
editor.dragEnded.on(() => {
  panelGrid.refreshPlots();
  player.redraw(); // for the handles' buttons, which are throttled during a drag
});
const presented = createPresentationSignal(editor);
const urlState = new UrlState(editor, getInitialState);

/** Exported for the browser tests and the benchmarks. @type {Shell} */
export const shell = { editor, player, panelGrid, presets, presented, urlState };

mountControls(editor);
mountSources(shell);
mountTools(editor);
mountListing(editor, presented);
mountPositions(editor, presented);
mountTransport(editor, presented);
mountNarration(editor, panelGrid, presented); // last, because it reads the layout
mountLiveRegion(player);
mountRecovery(editor);
editor.onLesson(mountDerivations);
urlState.start();
mountLessonMenu(editor, (slug) => urlState.navigateTo(slug));

// Imported dynamically, so that the first frame does not wait for them.
await Promise.all([
  getElement("own-data") &&
    import("./user_data/index.js").then(({ mountUserData }) => mountUserData(shell)),
  import("./export/index.js").then(({ mountExport }) => mountExport(shell)),
  import("./classroom/index.js").then(({ mountClassroom }) => mountClassroom(shell)),
]);
