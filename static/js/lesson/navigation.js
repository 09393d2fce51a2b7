// In-page navigation between lessons, which preserves Plotly, the sockets, the room and full
// screen.

import { getElement, ROOT_URL } from "../lib/dom.js";

/** @param {string} slug */
export const getLessonUrl = (slug) => new URL(`lessons/${slug}${location.search}`, ROOT_URL);

/** @param {{pathname: string}} address */
export const getSlug = ({ pathname }) => pathname.slice(pathname.lastIndexOf("/") + 1);

/** @param {Document} page @returns {LessonOutline} */
export const readOutline = (page) => JSON.parse(page.getElementById("outline")?.textContent ?? "");

/** @param {Document} page */
const joinScriptUrls = (page) =>
  Array.from(
    page.querySelectorAll("script[src], link[rel=modulepreload]"),
    (element) => element.getAttribute("src") ?? element.getAttribute("href"),
  ).join();

/**
 * Fetches a lesson's page. Returns null if it needs different scripts, as after an upgrade. Throws
 * on a network error or a 5xx status.
 * @param {string} slug
 */
export async function fetchPage(slug) {
  const response = await fetch(
    new URL(`lessons/${slug}?lang=${document.documentElement.lang}`, ROOT_URL),
  );
  if (response.status >= 500) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return joinScriptUrls(page) === joinScriptUrls(document) ? page : null;
}

/**
 * Copies the server-rendered text from `page`. Other elements are rebuilt from the outline.
 * @param {Document} page
 */
export function replaceLessonText(page) {
  document.title = page.title;
  for (const derivation of document.querySelectorAll(".derivation")) derivation.remove();
  for (const id of ["title", "elements", "question-text", "idea"]) {
    getElement(id).replaceWith(page.getElementById(id));
  }
  getElement("idea").after(...page.querySelectorAll(".derivation"));
  scrollTo(0, 0);
}

/**
 * Mounts the lesson menu under the title.
 * @param {import("./editor.js").Editor} editor @param {(slug: string) => void} navigateTo
 */
export function mountLessonMenu(editor, navigateTo) {
  const menu = getElement("course");
  /** @type {HTMLAnchorElement[]} */
  const links = [...menu.querySelectorAll("a")];
  for (const link of links) {
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      menu.hidePopover();
      if (event.detail) getElement("lessons").blur(); // or Space would reopen the menu
      if (!link.ariaCurrent) navigateTo(getSlug(link));
    };
  }
  editor.onLesson(({ slug }) => {
    for (const link of links) link.ariaCurrent = getSlug(link) === slug ? "page" : null;
  });
}
