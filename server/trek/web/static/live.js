// Brings a page up to date in place, so that focus, scrolling and half-typed filters stay.
import { find, prefersReducedMotion } from "./dom.js";
import { boxInUse, morph } from "./morph.js";

const TIMEOUT_MS = 30_000;
let shownBody = "";

/** Fetches from the viewer, and shows whether it answers. Null if it does not. @param {string} url */
export async function ask(url) {
  const answer = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then(async (response) => {
      const { status, headers, url } = response;
      // Anything else is from a proxy that cannot reach the viewer.
      if (!headers.has("trekctl-viewer")) return null;
      return { status, headers, url, body: await response.text() };
    })
    .catch(() => null);
  find("#offline", HTMLElement).hidden = answer !== null;
  document.body.classList.toggle("offline", answer === null);
  return answer;
}

/** @param {string} html */
export function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/** Updates the parts that are marked `data-live`, and says whether the viewer answered. */
export async function refresh() {
  const answer = await ask(location.href);
  if (!answer || answer.body === shownBody) return answer !== null;
  const fresh = parse(answer.body);
  const parts = [...fresh.querySelectorAll("[data-live]")];
  if (!parts.length || !parts.every((part) => document.getElementById(part.id))) {
    location.reload();
    return true;
  }
  document.title = fresh.title;
  shownBody = keepFocusedRow(fresh) || boxInUse() ? "" : answer.body;
  slideRows(() => {
    for (const part of parts) morph(find(`#${part.id}`, Element), part);
  });
  return true;
}

/** A row that the keyboard is on stays at the end of a list that has moved on. @param {Document} fresh */
function keepFocusedRow(fresh) {
  const row = document.querySelector(":focus-visible")?.closest("[data-row]");
  const list = row && fresh.getElementById(row.parentElement?.id ?? "");
  if (!list || fresh.getElementById(row.id)) return false;
  list.append(row.cloneNode(true));
  return true;
}

/** Slides rows to where a change puts them. @param {() => void} change */
function slideRows(change) {
  const rows = [...document.querySelectorAll("[data-animated]")].filter(
    (row) => row instanceof HTMLElement,
  );
  const tops = rows.map((row) => row.offsetTop);
  change();
  if (prefersReducedMotion()) return;
  rows.forEach((row, index) => {
    const drop = (tops[index] ?? 0) - row.offsetTop;
    if (drop) row.animate({ translate: [`0 ${drop}px`, "0 0"] }, { duration: 700, easing: "ease" });
  });
}
