// Brings the page up to a newer rendering of itself. What is still there stays in place, so it
// keeps its focus, its scroll position, whether it is unfolded, and whatever is typed in it.

export function morph(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  if (node.hasAttribute("data-own") || node.isEqualNode(model)) return;
  const following = node.hasAttribute("data-follow") && isAtEnd(node);
  copyAttributes(node, model);
  morphChildren(node, model);
  if (following) node.scrollTop = node.scrollHeight;
}

export function scrollToEnds(root) {
  for (const output of root.querySelectorAll("[data-follow]")) output.scrollTop = output.scrollHeight;
}

function copyAttributes(node, model) {
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

function morphChildren(node, model) {
  const spare = Map.groupBy(node.childNodes, kindOf);
  const pairs = [...model.childNodes].map((wanted) => [spare.get(kindOf(wanted))?.shift(), wanted]);
  for (const gone of [...spare.values()].flat()) {
    if (holdsDraft(gone)) gone.classList.add("outdated");
    else gone.remove();
  }
  let place = node.firstChild;
  for (const [kept, wanted] of pairs) {
    // Moving an element would take the focus from it, so space and drafts are stepped over.
    while (place && place !== kept && kept instanceof Element && isInTheWay(place)) {
      place = place.nextSibling;
    }
    if (kept === place) place = place.nextSibling;
    else node.insertBefore(kept ?? wanted, place);
    if (kept) morph(kept, wanted);
    else if (wanted instanceof Element) scrollToEnds(wanted.hasAttribute("data-follow") ? node : wanted);
  }
}

function kindOf(node) {
  return `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
}

function isInTheWay(node) {
  return !(node instanceof Element) || node.classList.contains("outdated");
}

function holdsDraft(node) {
  return [...(node.querySelectorAll?.("textarea") ?? [])].some((field) => field.value.trim());
}

function isAtEnd(node) {
  return node.scrollTop + node.clientHeight >= node.scrollHeight - 8;
}
