// The bytes of attachments. They need the sign-in's header, which an image or a link cannot send,
// so they are fetched here and shown through blob: URLs.

import { token, unreachable } from "../api/client.js";
import { h } from "../lib/dom.js";

export const OPENING_BYTES = 64 * 1024;
const INERT_IMAGE = /^image\/(png|jpeg|gif|webp)$/;
const THUMBNAILS_AT_ONCE = 4;
/** A browser may ask where to save before it reads the blob. */
const KEPT_FOR_SAVING = 5 * 60_000;

/** The server limits an account's transfers, so thumbnails queue. @type {Promise<unknown>[]} */
const queues = Array.from({ length: THUMBNAILS_AT_ONCE }, () => Promise.resolve());

/**
 * @param {string} path
 * @param {{headers?: Record<string, string>, signal?: AbortSignal, onProgress?: (bytes: number) => void}} options
 */
async function fetchBlob(path, { headers, signal, onProgress } = {}) {
  const fail = () => Promise.reject(unreachable());
  const authorized = { ...headers, Authorization: `Bearer ${token()}` };
  const response = await fetch(`.${path}`, { headers: authorized, signal }).catch(fail);
  if (!response.ok) {
    const reply = await response.json().catch(() => null);
    throw reply?.errors?.[0] ? new Error(reply.errors[0].message) : unreachable();
  }
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      onProgress?.((received += chunk.length));
      output.enqueue(chunk);
    },
  });
  // A blob: URL has this page's origin, so opened as SVG or HTML it could run as this page.
  const given = response.headers.get("Content-Type") ?? "";
  const type = INERT_IMAGE.test(given) ? given : "application/octet-stream";
  return new Response(response.body?.pipeThrough(counter), { headers: { "Content-Type": type } }).blob().catch(fail);
}

/** A URL for the caller to revoke. @param {string} path @param {AbortSignal} [signal] */
export const imageUrl = async (path, signal) => URL.createObjectURL(await fetchBlob(path, { signal }));

/** @param {HTMLImageElement} image @param {string} path */
export function loadThumbnail(image, path) {
  const loading = Promise.resolve(queues.shift()).then(async () => {
    const url = (image.src = await imageUrl(path));
    await new Promise((resolve, reject) => {
      image.onload = resolve;
      image.onerror = () => reject(new Error("This browser cannot show it."));
    }).finally(() => URL.revokeObjectURL(url));
  });
  queues.push(loading.catch(() => {}));
  return loading;
}

/** The start of a text file, without a character that the cut has split. @param {Attachment} attachment */
export async function readOpening({ url, size }) {
  const isCut = size > OPENING_BYTES;
  const blob = await fetchBlob(url, isCut ? { headers: { Range: `bytes=0-${OPENING_BYTES - 1}` } } : {});
  const bytes = new Uint8Array(await blob.arrayBuffer());
  // Windows tools write logs in UTF-16, and mark them so.
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  return new TextDecoder(encoding).decode(bytes, { stream: isCut });
}

/** @param {Attachment} attachment @param {(bytes: number) => void} [onProgress] */
export async function download({ url, name }, onProgress) {
  const href = URL.createObjectURL(await fetchBlob(url, { onProgress }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_FOR_SAVING);
}
