// Starts Swagger UI, and adds the accessible names and tab stops that it lacks.

const container = /** @type {HTMLElement} */ (document.getElementById("explorer"));

new MutationObserver(() => {
  for (const code of container.querySelectorAll("pre.microlight:not([tabindex])")) {
    code.setAttribute("tabindex", "0");
  }
  for (const [selector, label] of Object.entries({
    "#servers": "server",
    ".examples-select-element": "example",
    ".body-param__text": "body",
  })) {
    for (const field of container.querySelectorAll(`${selector}:not([aria-label])`)) {
      field.ariaLabel = container.dataset[label] ?? null;
    }
  }
}).observe(container, { childList: true, subtree: true });

Reflect.get(
  window,
  "SwaggerUIBundle",
)({
  url: new URL("openapi.json", location.href).href,
  domNode: container,
  tryItOutEnabled: true,
  validatorUrl: null,
  syntaxHighlight: { theme: "tomorrow-night" },
});
