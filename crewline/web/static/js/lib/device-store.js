// Records in IndexedDB. Local storage is too small for them, and drafts must always find room there.

const RECORDS = "records";
/** @type {Promise<IDBDatabase> | undefined} */
let opening;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
export const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

function open() {
  const request = indexedDB.open("crewline");
  request.onupgradeneeded = () => request.result.createObjectStore(RECORDS, { keyPath: "key" });
  return resultOf(request);
}

/**
 * Runs `work` in one transaction. It gives undefined where the browser refuses, as when the disk is full.
 * @template T @param {(records: IDBObjectStore) => T | Promise<T>} work
 */
export async function withRecords(work) {
  try {
    const transaction = (await (opening ??= open())).transaction(RECORDS, "readwrite");
    const ended = new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
    const result = await work(transaction.objectStore(RECORDS));
    await ended;
    return result;
  } catch {
    // Safari closes the connections of a page that it has suspended.
    opening = undefined;
  }
}

/** @param {string} start */
export const keysStarting = (start) => IDBKeyRange.bound(start, `${start}\uffff`);
