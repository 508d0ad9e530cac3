// A list of rows of one height, of which only those near the screen are in the document.

import { el, fill } from "./dom.js";

const SPARE = 6;
const AHEAD = 30;
/** Rows come and go this many at a time, so that most frames of a scroll change nothing. */
const CHUNK = 4;

/** `draw(row)` gives a row's cells. `shown(near, ahead)` is told which rows are in the document, and which follow. */
export function longList(label, draw, shown = () => {}) {
  const node = el("div.rows", { role: "list", "aria-label": label, onkeydown: move });
  const drawn = new Map();
  let rows = [];
  const height = () => parseFloat(getComputedStyle(node).getPropertyValue("--row"));

  function paint() {
    if (!node.isConnected) return;
    const [top, step] = [node.getBoundingClientRect().top, height()];
    const first = Math.max(0, Math.floor((-top / step - SPARE) / CHUNK) * CHUNK);
    const near = rows.slice(first, first + Math.ceil(innerHeight / step) + 2 * SPARE + CHUNK);
    const keys = new Set(near.map((row) => row.key));
    const focused = node.contains(document.activeElement) && document.activeElement;
    for (const [key, item] of drawn) if (!keys.has(key) && drawn.delete(key)) item.remove();
    near.forEach((row, offset) => {
      const item = drawn.get(row.key) ?? el("div.row", { role: "listitem" });
      drawn.set(row.key, item);
      if (!item.fresh) {
        fill(item, draw(row));
        item.classList.toggle("needs", Boolean(row.needs));
        Object.assign(item, { fresh: true, ariaPosInSet: first + offset + 1, ariaSetSize: rows.length });
        item.style.top = `${(first + offset) * step}px`;
      }
      if (node.children[offset] !== item) node.insertBefore(item, node.children[offset] ?? null);
    });
    if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
    shown(near, rows.slice(first + near.length, first + near.length + AHEAD));
  }

  function focus(index) {
    if (!rows.length) return;
    index = Math.min(Math.max(index, 0), rows.length - 1);
    const top = node.getBoundingClientRect().top + index * height();
    if (top < 2 * height() || top > innerHeight - 2 * height()) scrollBy(0, top - innerHeight / 2);
    paint();
    drawn.get(rows[index].key)?.querySelector("a").focus({ preventScroll: true });
  }

  function move(event) {
    const here = event.target.closest(".row")?.ariaPosInSet - 1;
    const page = Math.floor(innerHeight / height());
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page };
    const step = { ...steps, Home: -rows.length, End: rows.length }[event.key];
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    focus(here + step);
  }

  function show(next = rows) {
    rows = next;
    node.style.setProperty("--count", rows.length);
    for (const item of drawn.values()) item.fresh = false;
    paint();
  }

  function redraw(keys) {
    for (const key of keys) if (drawn.has(key)) drawn.get(key).fresh = false;
    paint();
  }

  addEventListener("scroll", paint, { passive: true });
  addEventListener("resize", () => show());
  return { node, show, redraw, focus };
}
