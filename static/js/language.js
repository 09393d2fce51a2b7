import { ROOT_URL } from "./lib/dom.js";

const requestedLanguage = new URL(location.href).searchParams.get("lang");

// Propagate the `lang` query parameter to all links.
for (const link of requestedLanguage ? document.querySelectorAll("a") : []) {
  const url = new URL(link.href);
  url.searchParams.set("lang", String(requestedLanguage));
  link.href = url.href;
}

for (const button of document.querySelectorAll("#languages button")) {
  button.addEventListener("click", () => {
    const language = String(button.getAttribute("lang"));
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs https
    document.cookie = `lang=${language};path=${ROOT_URL.pathname};max-age=31536000;samesite=lax`;
    // Wait for the debounced write of the state to the URL fragment (200 ms).
    setTimeout(() => {
      const url = new URL(location.href);
      url.searchParams.set("lang", language);
      location.replace(url);
    }, 250);
  });
}
