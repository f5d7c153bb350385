const RING = "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0";

// Strokes on a grid of 24.
const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  archive: "M3 5h18v4H3zM5 9v10h14V9M10 13h4",
  ask: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 16.8v.1`,
  bell: "M6 10a6 6 0 0 1 12 0v4l2 3H4l2-3zM10 20.5h4",
  chat: "M6 5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-8l-4 3v-3a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m9 6 6 6-6 6",
  clock: `${RING}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M12 5v14M6 13l6 6 6-6",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  edit: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  fleet: "M9 3h6v6H9zM3 15h6v6H3zM15 15h6v6h-6zM12 9v3M6 15v-3h12v3",
  folder: "M3 6h6l2 2.5h10V19H3z",
  hash: "M10 4 8 20M16 4l-2 16M4.5 9h16M3.5 15h16",
  inbox: "M3 13 6 5h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
  key: "M12 15.5a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M11 12l9-9M16.5 6.5l3 3",
  link: "m9.5 14.5 5-5M11 6.5l1.2-1.2a4.6 4.6 0 0 1 6.5 6.5L17.5 13M13 17.5l-1.2 1.2a4.6 4.6 0 0 1-6.5-6.5L6.5 11",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  menu: "M4 7h16M4 12h16M4 17h16",
  more: "M6 12a1 1 0 1 1-2 0 1 1 0 0 1 2 0M13 12a1 1 0 1 1-2 0 1 1 0 0 1 2 0M20 12a1 1 0 1 1-2 0 1 1 0 0 1 2 0",
  paperclip:
    "m19.5 11.5-7.4 7.4a4.8 4.8 0 0 1-6.8-6.8l7.8-7.8a3.2 3.2 0 0 1 4.5 4.5l-7.6 7.6a1.6 1.6 0 0 1-2.3-2.3l6.8-6.8",
  people:
    "M12.5 8a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0M3 20a6 6 0 0 1 12 0M16 4.8a3.5 3.5 0 0 1 0 6.4M18 14.8a6 6 0 0 1 3 5.2",
  pin: "M8 3h8M9.5 3v6L6 14h12l-3.5-5V3M12 14v7",
  plus: "M12 5v14M5 12h14",
  reply: "M9 6 4 11l5 5M4 11h10a6 6 0 0 1 6 6v1",
  right: "M5 12h14M13 6l6 6-6 6",
  search: "M17.5 11a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M16 16l4.5 4.5",
  seen: "m2 12.5 4.5 4.5L16 7.5M12 16l1 1 9.5-9.5",
  send: "M12 19V5M6 11l6-6 6 6",
  settings:
    "M4 7h9M19 7h1M4 17h1M11 17h9M18.5 7a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0M10.5 17a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0",
  smile: `${RING}M8.5 14a4 4 0 0 0 7 0M9 9.5v.5M15 9.5v.5`,
  source: "m8 7-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  stop: `${RING}M10 9v6M14 9v6`,
  work: "m3.5 7 2 2 3.5-4M3.5 17l2 2 3.5-4M13 7h8M13 17h8",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
