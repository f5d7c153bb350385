import { Cell, watch } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { NEED_SOURCES, needCount } from "../state/needs.js";
import { badge, button } from "./controls.js";
import { icon } from "./icons.js";

export const drawerOpen = new Cell(false);
export const pageTitle = new Cell("");
export const openChannel = new Cell("");

/** The bar at the top of a view. @param {Child} content @param {AbortSignal} signal */
export function topBar(content, signal) {
  const menu = button(null, () => drawerOpen.set(true), "icon-button menu-button");
  watch(
    NEED_SOURCES,
    () => fill(menu, icon("menu"), h("span", "unseen", "Menu"), badge(needCount(), "urgent")),
    signal,
  );
  return h("header", "top-bar", menu, content);
}

/**
 * Lays out a view that is one scrolling column.
 * @param {HTMLElement} page @param {AbortSignal} signal
 * @param {{title: string, actions?: Child, wide?: boolean, scroller?: HTMLElement}} head @param {Child[]} content
 */
export function columnPage(page, signal, { title, actions, wide, scroller = h("div", "scroller") }, ...content) {
  if (signal.aborted) return;
  pageTitle.set(title);
  scroller.prepend(h("div", wide ? "column wide" : "column", content));
  fill(page, topBar([h("h1", "grow clip", title), actions], signal), scroller);
}

/** @param {string} title @param {Child} [actions] */
export const sectionHead = (title, actions) => h("div", "section-head", h("h2", "grow", title), actions);

/** @param {string} title @param {Child} actions @param {Child[]} content */
export const section = (title, actions, ...content) => h("section", "section", sectionHead(title, actions), content);

/** Stands in a steady list for a card that is gone. @param {string} how It ended. @param {Child[]} more */
export const goneCard = (how, ...more) => h("div", "gone", h("p", "muted", how), more);

/** @param {Child} name @param {Child} meaning @param {Child[]} controls */
export const settingRow = (name, meaning, ...controls) =>
  h("li", "row", h("div", "grow", h("div", "name", name), h("div", "muted", meaning)), h("div", "buttons", controls));
