import { getElement, ROOT_URL } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { writeStored } from "./storage.js";

async function joinRoom() {
  const url = new URL(`join?lang=${document.documentElement.lang}`, ROOT_URL);
  const { room, lesson, message } = await fetch(url, {
    method: "POST",
    body: JSON.stringify({ code: getElement("code").value }),
  })
    .then((response) => response.json())
    .catch(() => ({ message: t("classroom.join.offline") }));
  if (room && writeStored("role", { leads: false, room, lesson, following: true, guess: null })) {
    location.replace(new URL(`lessons/${lesson}${location.search}`, ROOT_URL));
  } else getElement("join-error").textContent = message ?? t("classroom.join.no_storage");
}

/** The QR code holds the room's code after a #, which no server or proxy sees. */
function joinFromFragment() {
  if (location.hash.length < 2) return;
  // Decodes percent-encoded full-width characters, and does not throw on a malformed escape.
  const [code] = new URLSearchParams(location.hash.slice(1)).keys();
  getElement("code").value = code?.slice(0, 30) ?? "";
  joinRoom();
}

getElement("join").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  joinRoom();
};
addEventListener("hashchange", joinFromFragment);
joinFromFragment();
