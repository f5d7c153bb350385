// The server words its refusals for programs, with the API's names. This puts them as the page does.

/** @type {Record<string, string>} */
const CONSTANTS = {
  GITEA: "Gitea or Forgejo",
  GITHUB: "GitHub",
  NTFY: "ntfy",
  SLACK: "Slack",
  STANDARD: "signed JSON",
  OWNER: "private",
  ...Object.fromEntries(
    "PUBLIC LISTED PRIVATE SHARED TREE OPEN CLAIMED DONE FAILED CANCELLED STREAMING PUBLISHED INTERRUPTED DELETED"
      .split(" ")
      .map((name) => [name, name.toLowerCase()]),
  ),
};
/** @type {Record<string, string>} */
const ARGUMENTS = {
  baseUrl: "the forge's address",
  displayName: "the display name",
  expiresAt: "the deadline",
  idempotencyKey: "request",
  organizationId: "the organization",
  replyTo: "the reply",
};
// Quotations, handles, channels' names and paths are matched whole, since they are users' own words.
const PARTS = /(?<!\w)(['"]).*?\1(?!\w)|\S*[@#/]\S*|[\w-]+/g;

/**
 * @param {string} message
 * @param {Map<string, string>} labels What a form calls its fields, by their names in the API.
 */
export function inPlainWords(message, labels = new Map()) {
  return message.replace(PARTS, (word, _, offset) => {
    // An argument with an everyday name can be told from prose only as the message's subject.
    const isArgument = /^[a-z]+[A-Z]/.test(word) || offset === 0;
    const label = isArgument ? labels.get(word) : undefined;
    if (label) return `“${label}”`;
    const plain = [CONSTANTS, ARGUMENTS].find((words) => Object.hasOwn(words, word))?.[word] ?? word;
    return offset === 0 ? capitalised(plain === word ? spaced(word) : plain) : plain;
  });
}

/** @param {string} name */
const spaced = (name) =>
  /^[a-z]+[A-Z]\w*$/.test(name) ? name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`) : name;

/** @param {string} text */
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
