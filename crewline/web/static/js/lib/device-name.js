// Order matters: Edge also calls itself Chrome, Chrome calls itself Safari, and Android is Linux.
const BROWSERS = {
  Edge: /Edg(e|A|iOS)?\//,
  Opera: /OPR\//,
  "Samsung Internet": /SamsungBrowser\//,
  Firefox: /Firefox\/|FxiOS\//,
  Chrome: /Chrome\/|CriOS\//,
  Safari: /Safari\//,
};
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Windows: /Windows/,
  ChromeOS: /CrOS/,
  macOS: /Macintosh/,
  Linux: /Linux/,
};

/** @param {Record<string, RegExp>} patterns */
const firstMatch = (patterns) => Object.keys(patterns).find((name) => patterns[name].test(navigator.userAgent));

/** What this browser is called in the list of sign-ins, such as "Chrome on Android". */
export const deviceName = () => [firstMatch(BROWSERS) ?? "A browser", firstMatch(SYSTEMS)].filter(Boolean).join(" on ");
