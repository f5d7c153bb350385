/** Made at once, while the first request is under way, since the first use of a locale is slow. */
export const numerals = new Intl.NumberFormat();

/** @param {number} count @param {string} noun */
export const countOf = (count, noun) => `${numerals.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** AWAITING_USER gives "Awaiting user". @param {string} constant */
export const enumLabel = (constant) => constant[0] + constant.slice(1).toLowerCase().replaceAll("_", " ");

/** The length in code points, which is how the server counts. @param {string} text */
export const lengthOf = (text) => [...text].length;

/** @param {string} text */
export const bareHandle = (text) => text.trim().replace(/^@/, "");

/** @param {Account[]} accounts */
export const namesOf = (accounts) => accounts.map((account) => account.displayName).join(", ");

/** "a, b, and c". @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en").format(items);

/** Drops the colour and cursor codes of a terminal, which a page would show as noise. @param {string} text */
export const withoutTerminalCodes = (text) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "");

/** Names the characters that would show the text after them in another order. @param {string} text */
export const withDirectionMarks = (text) =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (one) => `<U+${one.charCodeAt(0).toString(16).toUpperCase()}>`);

/** Such as "1.5 MiB". @param {number} bytes */
export function fileSize(bytes) {
  if (bytes < 1024) return countOf(bytes, "byte");
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${numerals.format(Number((bytes / 1024 ** power).toFixed(1)))} ${["KiB", "MiB", "GiB"][power - 1]}`;
}
