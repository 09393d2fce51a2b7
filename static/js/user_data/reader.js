// The server parses a file; these controls override the options that it detects.

import { createMenu } from "../lesson/widgets.js";
import { createElement, ROOT_URL } from "../lib/dom.js";
import { t } from "../lib/text.js";

const MAX_BYTES = 100_000_000;
const AMBIGUITY_CODES =
  /ambiguous|one_or_two|header|settled|sheet|no_rows|not_text|encoding|date_order/;
const ENCODINGS = [
  "utf-8",
  "windows-1252",
  "gb18030",
  "big5",
  "cp1251",
  "shift_jis",
  "cp949",
  "utf-16",
];
const MAX_RETRIES = 4;
const DEFAULT_RETRY_SECONDS = 2;

/** @typedef {Partial<Record<"header" | "decimal" | "sheet" | "encoding" | "date_order", string>>} ReadOptions */
/**
 * @typedef {object} Progress
 * @property {HTMLElement} status receives the messages about retries
 * @property {() => boolean} isActive false once the user has left the step, which ends the retries
 */

/** Posts a file, and retries a 503 after its Retry-After delay. @param {URL} url @param {Blob} body @param {Progress} progress */
async function postWithRetries(url, body, { status, isActive }) {
  const headers = { "Content-Type": "application/octet-stream" };
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url, { method: "POST", headers, body });
    if (response.status !== 503 || attempt > MAX_RETRIES) return response;
    const seconds = Number.parseFloat(response.headers.get("Retry-After") ?? "");
    const delay = seconds >= 0 ? seconds : DEFAULT_RETRY_SECONDS;
    const values = { seconds: delay, attempt, total: MAX_RETRIES };
    Object.assign(status, { textContent: t("own_data.reading.retry", values), className: "" });
    // Add jitter, so that clients rejected together do not retry together.
    await new Promise((resolve) => setTimeout(resolve, 1000 * delay * (1 + Math.random() / 4)));
    if (!isActive()) return response;
  }
}

/**
 * Rejects with an Error whose `cause` is the server's code for it.
 * @param {Blob} file @param {ReadOptions} readOptions @param {Progress} progress @returns {Promise<UserTable>}
 */
export async function readTable(file, readOptions, progress) {
  if (file.size > MAX_BYTES)
    throw new Error(t("own_data.file_too_large", { size: MAX_BYTES / 1e6 }));
  const queryEntries = Object.entries(readOptions).filter(([, value]) => value);
  const query = new URLSearchParams([["lang", document.documentElement.lang], ...queryEntries]);
  let reply;
  try {
    const url = new URL(`api/tables?${query}`, ROOT_URL);
    reply = await (await postWithRetries(url, file, progress)).json();
  } catch {
    throw new Error(t("own_data.unreachable"));
  }
  if (!reply.rows) throw new Error(reply.message, { cause: reply.code });
  return reply;
}

/**
 * @param {ReadOptions} readOptions
 * @param {string[]} codes of the reader's notes or error; AMBIGUITY_CODES expand the controls
 * @param {string[] | null} sheets null for a workbook rejected before its sheets were listed
 * @param {(readOptions: ReadOptions) => void} reread
 */
export function createReadOptionControls(readOptions, codes, sheets, reread) {
  /** @param {keyof ReadOptions} name @param {{value: string, label: string}[]} options */
  const createControl = (name, options) => {
    const choices = [{ value: "", label: t("own_data.reading.auto") }, ...options];
    const label = t(`own_data.reading.${name}`);
    const widget = createMenu({ label, choices }, (value) =>
      reread({ ...readOptions, [name]: value }),
    );
    widget.show(readOptions[name] ?? "");
    widget.element.dataset.reading = name;
    return widget.element;
  };
  /** @param {string} value @param {string} key */
  const createOption = (value, key) => ({ value, label: t(`own_data.reading.${key}`) });
  const controls = [
    createControl("header", [createOption("true", "names"), createOption("false", "data")]),
    createControl("decimal", [createOption(".", "point"), createOption(",", "comma")]),
    createControl(
      "date_order",
      ["day_first", "month_first"].map((order) => createOption(order, order)),
    ),
  ];
  const isWorkbook = sheets === null || sheets.length > 0;
  const encodings = ENCODINGS.map((encoding) => createOption(encoding, `encodings.${encoding}`));
  if (!isWorkbook) controls.push(createControl("encoding", encodings));
  const sheetOptions = (sheets ?? []).map((value) => ({ value, label: value }));
  if (sheetOptions.length > 1) controls.push(createControl("sheet", sheetOptions));
  else if (sheets === null) {
    const onchange = () => reread({ ...readOptions, sheet: input.value });
    const input = createElement("input", {
      type: "text",
      value: readOptions.sheet ?? "",
      onchange,
    });
    controls.push(createElement("label", { class: "menu" }, t("own_data.reading.sheet"), input));
  }
  const open =
    Object.values(readOptions).some(Boolean) || codes.some((code) => AMBIGUITY_CODES.test(code));
  const summary = createElement("summary", {}, t("own_data.reading.title"));
  return createElement(
    "details",
    { class: "reading", open },
    summary,
    createElement("div", {}, ...controls),
  );
}
