// Makes part of a page like a newer copy of it, changing as little as it can.

/** The focus stays on what it was on, or is lost; it never passes to another link. @param {Element} old @param {Element} fresh */
export function morph(old, fresh) {
  const focused = document.activeElement;
  const around = focused?.parentElement?.closest("[id]")?.id ?? "";
  change(old, fresh);
  if (!(focused instanceof HTMLElement) || focused === document.activeElement) return;
  // Moving a node drops its focus, and a link may have been rebuilt in another cell.
  const links = document.getElementById(around)?.querySelectorAll("a") ?? [];
  const same = focused.isConnected ? focused : [...links].find((a) => keyOf(a) === keyOf(focused));
  same?.focus({ preventScroll: true });
}

/** A form's box that has the focus is left as it is, since its list may be open. */
export function boxInUse() {
  return document.activeElement?.closest("form :is(input, select)");
}

/** @param {Element} old @param {Element} fresh */
function change(old, fresh) {
  if (old === boxInUse() || old.isEqualNode(fresh)) return;
  if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
  for (const { name } of [...old.attributes])
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...old.childNodes].reverse()) {
    const alike = spare.get(keyOf(node)) ?? [];
    alike.push(node);
    spare.set(keyOf(node), alike);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = spare.get(keyOf(child))?.pop();
    if (kept instanceof Element && child instanceof Element) change(kept, child);
    else if (kept) kept.nodeValue = child.nodeValue;
    return kept ?? child;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  // Around the one that has the focus, since moving it would close a list or interrupt typing.
  const fixed = wanted.find((node) => node.contains(document.activeElement));
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next || node === fixed) next = node.nextSibling;
    else old.insertBefore(node, next);
  }
}

/** Nodes with one key stand for the same thing. @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  if (node instanceof HTMLOptionElement) return `OPTION ${node.value}`;
  return `${node.nodeName} ${node.id || (node.getAttribute("href") ?? "")}`;
}
