// A chunk parses in a few milliseconds, and fits the server's byte limit for any UTF-8 text.
const CHUNK_CHARACTERS = 500_000;

/**
 * Yields the socket messages that upload `table`. They are built lazily, so that a large table does
 * not block the main thread.
 * @param {string} name @param {UserTable} table
 */
export function* splitTable(name, { columns, rows }) {
  let first = 0;
  do {
    let end = first;
    for (let size = 0; end < rows.length && size < CHUNK_CHARACTERS; end++) {
      size += JSON.stringify(rows[end]).length;
    }
    yield {
      name,
      first,
      last: end >= rows.length,
      table: { columns, rows: rows.slice(first, end) },
    };
    first = end;
  } while (first < rows.length);
}
