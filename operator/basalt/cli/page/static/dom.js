// Building elements. Text from the cluster only ever becomes a text node or an attribute's value.

const SVG = new Set(["svg", "path"]);

/** `el("a.row", {href}, "text", child)`. A child that is null or false is left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(3).filter((child) => child != null && child !== false && child !== "");
}

/** An element that stands for the same thing is changed in place. A click on one that is replaced would be lost. */
function renew(old, node) {
  const identity = (each) => [each.nodeName, each.getAttribute?.("href"), each.dataset?.focus].join(" ");
  const isClickable = old instanceof HTMLAnchorElement || old.querySelector?.("a");
  if (!isClickable || identity(old) !== identity(node)) return old.replaceWith(node);
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    if (name === "style") old.style.cssText = value; // The security policy refuses the attribute.
    else old.setAttribute(name, value);
  }
  fill(old, [...node.childNodes]);
}

/** Make `parent` hold `children`, but leave alone whatever is unchanged, so that focus and selection stay. */
export function fill(parent, ...children) {
  const wanted = present(children).map((each) => (each instanceof Node ? each : new Text(each)));
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.focus;
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old !== node && !old.isEqualNode(node)) renew(old, node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  if (focused && !parent.contains(document.activeElement)) {
    parent.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}
