// Light or dark: the system's choice, until the button overrides it.
import { find } from "./dom.js";

const KEY = "trekctl-theme";

export function offerThemes() {
  const root = document.documentElement.dataset;
  remembering((storage) => (root.theme = storage.getItem(KEY) ?? ""));
  find("#theme", HTMLElement).addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (root.theme || system) === "dark" ? "light" : "dark";
    root.theme = theme;
    remembering((storage) => storage.setItem(KEY, theme === system ? "" : theme));
  });
}

/** @param {(storage: Storage) => void} use */
function remembering(use) {
  try {
    use(localStorage);
  } catch {
    // A browser may deny storage to a file; the choice then lasts as long as the page.
  }
}
