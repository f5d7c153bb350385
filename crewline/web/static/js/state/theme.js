import { recall, remember } from "../lib/storage.js";

/** @returns {string} "light", "dark", or "" to follow the system. */
export const theme = () => recall("theme") ?? "";

/** @param {string} name */
export function setTheme(name) {
  remember("theme", name);
  document.documentElement.style.colorScheme = name;
}
