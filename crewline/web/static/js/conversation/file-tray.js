// The files of the message being written: picking, pasting and dropping them, and how far each is.

/** @import { Upload } from "../state/uploads.js" */
import { h, sync } from "../lib/dom.js";
import { fileSize, listed } from "../lib/words.js";
import { listUpload, removeUpload, retryUpload, startUpload, transfers, uploadsOf } from "../state/uploads.js";
import { viewer } from "../state/viewer.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";

/**
 * @param {{channelId: string, place: () => string, input: HTMLTextAreaElement}} options `place` names the draft.
 * @param {AbortSignal} signal
 */
export function fileTray({ channelId, place, input }, signal) {
  const element = h("ul", { class: "file-tray", "aria-label": "Files to send" });
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const uploads = () => uploadsOf(channelId, place());

  /** @param {File[]} files @param {Set<string>} folders The names of those that are folders. */
  function add(files, folders = new Set()) {
    // A message's text and its ask take a block each.
    const most = viewer.value.maxBlocks - 2;
    const left = files.splice(Math.max(0, most - uploads().length)).map(({ name }) => name);
    if (left.length) {
      const names = listed(left.length > 4 ? [...left.slice(0, 3), `${left.length - 3} more`] : left);
      toast(`A message takes ${most} files. Not attached: ${names}.`, "failed");
    }
    const problem = "A folder cannot be sent. Pack it into one file first.";
    try {
      for (const file of files) {
        if (folders.has(file.name)) listUpload(channelId, place(), { name: file.name, size: 0, problem });
        else startUpload(channelId, place(), file);
      }
    } catch {
      toast("Not all were attached: this browser's storage is full. Discard unsent messages or drafts.", "failed");
    }
    input.focus();
  }

  /** Gives the files that are ready, and what keeps the message from being sent. */
  function draw() {
    const rows = uploads().map((upload) => {
      const held = transfers.value.has(upload.key);
      const lost = !upload.id && !held ? "The upload did not finish. Attach it again." : undefined;
      return { id: upload.key, upload, held, problem: upload.problem ?? lost };
    });
    sync(element, rows, ({ upload, held, problem }) => fileRow(upload, held, problem));
    // Set in place, so that Cancel is not replaced under her finger.
    for (const bar of element.querySelectorAll("progress"))
      bar.value = transfers.value.get(bar.dataset.upload ?? "")?.sent ?? 0;
    const files = rows.flatMap(({ upload: { id, name, size } }) => (id ? [{ id, name, size }] : []));
    const failed = rows.some(({ problem }) => problem) && "Retry or remove the file that was not uploaded.";
    return { files, obstacle: failed || (files.length < rows.length && "Wait until the files are uploaded.") };
  }

  picker.onchange = () => {
    add([...(picker.files ?? [])]);
    picker.value = "";
  };
  input.addEventListener("paste", (event) => {
    const data = event.clipboardData;
    // Spreadsheets and word processors put a picture of the text beside it.
    if (!data?.files.length || (data.types.includes("text/html") && data.getData("text/plain").trim())) return;
    event.preventDefault();
    add([...data.files]);
  });
  acceptDrops(add, (over) => input.form?.classList.toggle("dropping", over), signal);
  const attach = iconButton("paperclip", "Attach files", () => picker.click());
  return { element, controls: [attach, picker], draw, clear: () => uploads().forEach(removeUpload) };
}

/** @param {Upload} upload @param {boolean} held Whether this tab has the file. @param {string | undefined} problem */
function fileRow(upload, held, problem) {
  const { key, id, name, size } = upload;
  const underWay = !id && !problem;
  return h(
    "li",
    {},
    icon(problem ? "alert" : id ? "check" : "paperclip"),
    h(
      "div",
      "grow",
      h("div", "file-name", h("bdi", "clip", name), (size > 0 || !problem) && h("span", "muted", fileSize(size))),
      problem && h("p", { class: "problem", role: "alert" }, problem),
    ),
    underWay && h("progress", { max: size || 1, "data-upload": key, "aria-label": `Uploading ${name}` }),
    problem && held && button("Retry", () => retryUpload(upload), "text-button"),
    iconButton("close", `${underWay ? "Cancel" : "Remove"} ${name}`, () => removeUpload(upload)),
  );
}

/**
 * Takes files dropped anywhere in the window, where the browser would leave the page to show them.
 * @param {(files: File[], folders: Set<string>) => void} add @param {(over: boolean) => void} highlight @param {AbortSignal} signal
 */
function acceptDrops(add, highlight, signal) {
  /** @param {DragEvent} event */
  function handle(event) {
    const data = event.dataTransfer;
    if (!data?.types.includes("Files")) return;
    event.preventDefault();
    highlight(event.type === "dragover");
    if (event.type !== "drop") return;
    const entries = [...data.items].map((item) => item.webkitGetAsEntry());
    add([...data.files], new Set(entries.flatMap((entry) => (entry?.isDirectory ? [entry.name] : []))));
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, handle, { signal });
}
