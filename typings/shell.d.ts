/** The lesson page's long-lived objects, which main.js creates and passes to the features. */
interface Shell {
  editor: import("../static/js/lesson/editor.js").Editor;
  player: import("../static/js/lesson/player.js").Player;
  panelGrid: import("../static/js/panels/panel_grid.js").PanelGrid;
  presets: import("../static/js/lesson/presets.js").Presets;
  urlState: import("../static/js/lesson/url_state.js").UrlState;
  presented: import("../static/js/lib/signal.js").Signal<
    import("../static/js/lesson/presentation.js").PresentedFrame
  >;
}
