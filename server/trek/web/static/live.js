// Brings a page up to date in place, so that focus, scrolling and half-typed filters stay.
import { find, isCalm } from "./dom.js";

let shownTag = "";

/** Fetches from the server, and shows whether it answers. @param {string} url */
export async function ask(url) {
  const offline = find("#offline", HTMLElement);
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
    const body = await response.text();
    offline.hidden = true;
    return { status: response.status, tag: response.headers.get("etag") ?? "", body };
  } catch {
    offline.hidden = false;
    return null;
  }
}

/** Updates the parts that are marked `data-live`. */
export async function refresh() {
  const answer = await ask(location.href);
  if (!answer?.tag || answer.tag === shownTag) return;
  shownTag = answer.tag;
  const fresh = new DOMParser().parseFromString(answer.body, "text/html");
  const parts = [...fresh.querySelectorAll("[data-live]")];
  if (!parts.length || !parts.every((part) => document.getElementById(part.id))) {
    location.reload();
    return;
  }
  document.title = fresh.title;
  gliding(() => {
    for (const part of parts) morph(find(`#${part.id}`, Element), part);
  });
}

/** Slides rows to where a change puts them. @param {() => void} change */
function gliding(change) {
  const rows = [...document.querySelectorAll("[data-glides]")].filter(
    (row) => row instanceof HTMLElement,
  );
  const tops = rows.map((row) => row.offsetTop);
  change();
  if (isCalm()) return;
  rows.forEach((row, index) => {
    const drop = (tops[index] ?? 0) - row.offsetTop;
    if (drop) row.animate({ translate: [`0 ${drop}px`, "0 0"] }, { duration: 700, easing: "ease" });
  });
}

/** Makes `old` like `fresh`. Children with the same id are kept. @param {Element} old @param {Element} fresh */
function morph(old, fresh) {
  if (old instanceof HTMLFormElement || old.isEqualNode(fresh)) return;
  for (const { name } of [...old.attributes])
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const spare = [...old.childNodes];
  [...fresh.childNodes].forEach((child, index) => {
    const match = spare.findIndex((node) => kindOf(node) === kindOf(child));
    const [kept = child] = match < 0 ? [] : spare.splice(match, 1);
    if (kept instanceof Element && child instanceof Element) morph(kept, child);
    else kept.nodeValue = child.nodeValue;
    if (old.childNodes[index] !== kept) old.insertBefore(kept, old.childNodes[index] ?? null);
  });
  for (const node of spare) node.remove();
}

/** @param {Node} node */
function kindOf(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}
