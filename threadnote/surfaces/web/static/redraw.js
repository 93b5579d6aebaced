// Bring the page up to date with a fresh copy of it, touching only what differs. Whatever is still
// there keeps its focus, its typed text, its scroll position and its open menu.

// State that the browser holds, and that the server's copy knows nothing of.
const OURS = new Set(["open", "aria-busy", "aria-disabled"]);

// An element with a key is never reused for another, so a button keeps its subject.
function keyOf(node) {
  if (!(node instanceof Element)) return undefined;
  const form = node.matches("[data-stop], article") ? node.querySelector("[data-draft]") : node;
  return node.getAttribute("id") ?? form?.dataset.draft;
}

function redrawNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) return void (old.nodeValue = fresh.nodeValue);
  // An editor holds the version that it was opened at, until it is saved.
  if (old.matches("[data-editor]")) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !OURS.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.matches("[type=range]")) old.value = fresh.getAttribute("value");
  redraw(old, fresh);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

export function redraw(old, fresh) {
  const kindOf = (node) => `${node.nodeName} ${keyOf(node) ?? ""}`;
  const spare = Map.groupBy(old.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kindOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  // Moving an element resets it, so only the new ones are placed, unless the order has changed.
  const focused = document.activeElement;
  let place = old.firstChild;
  for (const node of pairs.map(([kept, made]) => kept ?? made)) {
    // Text has no state to lose, so it makes way for an element, and is put back in its turn.
    while (node instanceof Element && place && !(place instanceof Element)) place = drop(place);
    if (node === place) place = place.nextSibling;
    else old.insertBefore(node, place);
  }
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  for (const [kept, node] of pairs) if (kept) redrawNode(kept, node);
}
