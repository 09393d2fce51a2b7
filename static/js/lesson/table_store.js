// Users' tables, stored in IndexedDB under a content hash.

/** The source of a state whose options are a `TableChoice`. */
export const USER_TABLE_SOURCE = "own_table";
const STORE_NAME = "tables";

/** @type {Map<string, UserTable>} tables used by this page, even if IndexedDB rejected them */
const tableCache = new Map();

/** The table that a state refers to, or null. @param {LessonState} state */
export async function loadStateTable(state) {
  if (state.source !== USER_TABLE_SOURCE) return null;
  return /** @type {UserTable | null} */ (
    state.options.table ?? (await loadTable(state.options.id))
  );
}

/** @param {string} id @returns {Promise<UserTable | null>} */
export async function loadTable(id) {
  if (!tableCache.has(id)) {
    const record = await runTransaction("readonly", (store) => store.get(id)).catch(() => null);
    if (record) tableCache.set(id, JSON.parse(record.text));
  }
  return tableCache.get(id) ?? null;
}

/**
 * Stores `table`. `persisted` is false if the write fails; the table then stays in memory for the
 * lifetime of the page. Throws if `table` is malformed.
 * @param {UserTable} table
 */
export async function saveTable(table) {
  const id = computeTableId(table);
  tableCache.set(id, table);
  const record = { id, time: Date.now(), text: JSON.stringify(table) };
  const persisted = await runTransaction("readwrite", (store) => store.put(record)).then(
    Boolean,
    () => false,
  );
  return { id, persisted };
}

/** Oldest first; empty if the browser denies storage. @returns {Promise<string[]>} */
export const listTableIds = () =>
  runTransaction("readonly", (store) => store.index("time").getAllKeys()).catch(() => []);

/** Deletes a table from IndexedDB. It stays in the memory cache, for Undo. @param {string} id */
export const deleteTable = (id) =>
  runTransaction("readwrite", (store) => store.delete(id)).catch(() => {});

/**
 * Returns two 32-bit multiplicative hashes and the length, since plain http has no `crypto.subtle`.
 * It only has to distinguish one user's tables: the server does not trust it.
 * @param {UserTable} table
 */
export function computeTableId({ columns, rows }) {
  const text = JSON.stringify([columns.map(({ name, type }) => [name, type]), rows.slice()]);
  let a = 1;
  let b = 2;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    a = Math.imul(a ^ (a >>> 15) ^ code, 0x9e3779b1);
    b = Math.imul(b ^ (b >>> 13) ^ code, 0x85ebca6b);
  }
  return [a, b, text.length].map((part) => (part >>> 0).toString(36)).join("-");
}

/**
 * Runs `makeRequest` in a transaction, and returns its result on completion.
 * @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest} makeRequest
 * @returns {Promise<any>}
 */
async function runTransaction(mode, makeRequest) {
  /** @type {IDBDatabase} */
  const database = await new Promise((resolve, reject) => {
    const openRequest = indexedDB.open("fitscope", 1);
    openRequest.onupgradeneeded = () =>
      openRequest.result
        .createObjectStore(STORE_NAME, { keyPath: "id" })
        .createIndex("time", "time");
    openRequest.onsuccess = () => resolve(openRequest.result);
    openRequest.onerror = () => reject(openRequest.error);
  });
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE_NAME, mode);
    const request = makeRequest(transaction.objectStore(STORE_NAME));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  }).finally(() => database.close());
}
