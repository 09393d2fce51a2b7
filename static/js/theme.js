// A classic script in the head, so that the page never flashes in the other theme.
{
  const root = document.documentElement;
  const darkQuery = matchMedia("(prefers-color-scheme: dark)");
  /** @param {string | null} theme */
  const applyTheme = (theme) => {
    root.dataset.theme = theme ?? (darkQuery.matches ? "dark" : "light");
    dispatchEvent(new Event("restyle"));
  };
  /** A page embedded in another site may be denied storage. @param {string} [theme] */
  const syncStoredTheme = (theme) => {
    try {
      if (theme) localStorage.setItem("fitscope.theme", theme);
      return localStorage.getItem("fitscope.theme");
    } catch {
      return theme ?? null;
    }
  };
  applyTheme(syncStoredTheme());
  darkQuery.addEventListener("change", () => applyTheme(syncStoredTheme()));
  addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.closest("#theme"))) return;
    applyTheme(syncStoredTheme(root.dataset.theme === "dark" ? "light" : "dark"));
  });
}
