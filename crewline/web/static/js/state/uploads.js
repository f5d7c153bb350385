// Files for a message that she is writing. Each is listed in storage beside its draft, and goes on
// uploading while she looks at other channels.

/** @import { PostedFile } from "./posts.js" */
import { token } from "../api/client.js";
import { Cell } from "../lib/cell.js";
import { randomKey } from "../lib/random-key.js";
import { fileSize } from "../lib/words.js";
import { draftOf, draftsIn } from "./drafts.js";
import { viewer } from "./viewer.js";

/**
 * @typedef {{key: string, channelId: string, place: string, at: number, name: string, size: number, id?: string,
 *   problem?: string}} Upload `place` names its draft. It has an `id` once the server has the file.
 * @typedef {{upload: Upload, file: File, sent: number, request?: XMLHttpRequest, failed?: boolean}} Transfer
 */

const PREFIX = "file-";
/** A browser opens six connections to a server, and the page needs the others. */
const AT_ONCE = 2;

/** What this tab is uploading, or has failed to. @type {Cell<Map<string, Transfer>>} */
export const transfers = new Cell(new Map());
let lastAt = 0;

/** @param {Upload} upload */
const entryOf = ({ channelId, key }) => draftOf(channelId, PREFIX + key);

/** A channel's, in the order in which she added them. @param {string} channelId @returns {Upload[]} */
export const uploadsIn = (channelId) =>
  draftsIn(channelId, PREFIX)
    .map((what) => draftOf(channelId, what).read())
    .sort((a, b) => a.at - b.at);

/** @param {string} channelId @param {string} place */
export const uploadsOf = (channelId, place) => uploadsIn(channelId).filter((upload) => upload.place === place);

/** Lists a file with a draft. @param {string} channelId @param {string} place @param {Partial<PostedFile> & {name: string, size: number, problem?: string}} file */
export function listUpload(channelId, place, file) {
  lastAt = Math.max(Date.now(), lastAt + 1);
  const upload = { ...file, key: randomKey(), channelId, place, at: lastAt };
  entryOf(upload).write(upload);
  transfers.setSoon(transfers.value);
  return upload;
}

/** @param {string} channelId @param {string} place @param {File} file */
export function startUpload(channelId, place, file) {
  const { name, size } = file;
  const most = viewer.value.maxAttachmentBytes;
  const problem = size > most ? `Too large: a file may have up to ${fileSize(most)}.` : undefined;
  const upload = listUpload(channelId, place, { name, size, problem });
  if (!problem) transfers.value.set(upload.key, { upload, file, sent: 0 });
  advance();
}

/** @param {Upload} upload */
export function retryUpload(upload) {
  const file = transfers.value.get(upload.key)?.file;
  if (!file) return;
  transfers.value.set(upload.key, { upload, file, sent: 0 });
  change(upload, { problem: undefined });
  advance();
}

/** Cancels it, if it is under way. The server drops an upload that is never posted. @param {Upload} upload */
export function removeUpload(upload) {
  transfers.value.get(upload.key)?.request?.abort();
  transfers.value.delete(upload.key);
  entryOf(upload).write(null);
  advance();
}

/** @param {string} channelId @param {string} from @param {string} to */
export function moveUploads(channelId, from, to) {
  for (const upload of uploadsOf(channelId, from)) change(upload, { place: to });
}

/** @param {Upload} upload @param {Partial<Upload>} changes */
function change(upload, changes) {
  const stored = entryOf(upload).read();
  entryOf(upload).write(stored && { ...stored, ...changes });
}

const underWay = () => [...transfers.value.values()].filter(({ failed }) => !failed);

/** @param {Event} event */
const askBeforeLeaving = (event) => event.preventDefault();

function advance() {
  for (const transfer of underWay().slice(0, AT_ONCE)) transfer.request ??= begin(transfer);
  if (underWay().length) addEventListener("beforeunload", askBeforeLeaving);
  else removeEventListener("beforeunload", askBeforeLeaving);
  transfers.set(transfers.value);
}

/** `fetch` does not tell how far an upload is. @param {Transfer} transfer */
function begin(transfer) {
  const { upload, file } = transfer;
  const request = new XMLHttpRequest();
  request.open("POST", `files?${new URLSearchParams({ name: upload.name })}`);
  request.setRequestHeader("Authorization", `Bearer ${token()}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded }) => {
    transfer.sent = loaded;
    transfers.setSoon(transfers.value);
  };
  request.onload = request.onerror = () => {
    const id = request.status === 200 && request.response?.id;
    if (id) transfers.value.delete(upload.key);
    else transfer.failed = true;
    change(upload, id ? { id } : { problem: problemOf(request) });
    advance();
  };
  request.send(file);
  return request;
}

/** @param {XMLHttpRequest} request @returns {string} */
function problemOf({ status, response }) {
  if (response?.errors?.[0]?.message) return response.errors[0].message;
  if (status === 413) return "Too large for the proxy in front of the server.";
  return status ? `The server answered with status ${status}.` : "The connection broke, or the file cannot be read.";
}
