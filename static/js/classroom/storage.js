// sessionStorage holds the tab's `role`. localStorage holds the last room `led` and a `voter` id,
// so that two tabs count as one vote.

/** @typedef {{role: LecturerRole | StudentRole, led: LeaderLease, voter: string}} StoredValues */

/** @param {keyof StoredValues} name */
export const getStorageKey = (name) => `fitscope.room.1.${name}`; // 1 is the format version

/** @param {keyof StoredValues} name */
const getStorage = (name) => (name === "role" ? sessionStorage : localStorage);

/** @template {keyof StoredValues} K @param {K} name @returns {StoredValues[K] | null} */
export function readStored(name) {
  try {
    return JSON.parse(getStorage(name).getItem(getStorageKey(name)) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Returns false if the browser denies storage.
 * @template {keyof StoredValues} K @param {K} name @param {StoredValues[K] | null} value
 */
export function writeStored(name, value) {
  try {
    getStorage(name).setItem(getStorageKey(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** 128 random bits. Unlike `crypto.subtle`, this exists on plain http. */
export function generateToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
