// The pictures of the coming day. A pattern lists quarters of an hour, each as its first launch and its count.

import { changed } from "./address.js";
import { el } from "./dom.js";
import { clock, counted, weekday } from "./words.js";

export const stepOf = (day, at) => Math.floor((at - day.start) / day.step);
export const startOf = (day, step) => day.start + step * day.step;

export function hours(day) {
  const marks = [];
  for (let step = 0; step < day.steps - 3; step++) {
    const at = new Date(startOf(day, step) * 1000);
    if (at.getMinutes() || at.getHours() % 3) continue;
    marks.push(el(at.getHours() % 6 ? "span.minor" : "span", { "--at": step / day.steps }, clock(at / 1000)));
  }
  return el("div.hours", {}, marks);
}

/** One object's launches. `open` is the step that has been chosen, or null. */
export function track(day, pattern, open) {
  const mark = (step) => `M${step}.15 0h.7v1h-.7z`;
  const label = counted(pattern.reduce((sum, [, count]) => sum + count, 0), "run");
  const attributes = { viewBox: `0 0 ${day.steps} 1`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  const all = el("path", { d: pattern.map(([first]) => mark(stepOf(day, first))).join("") });
  return el("svg.track", attributes, all, open !== null && el("path.open-step", { d: mark(open) }));
}

/** A bar for each quarter of an hour. It leads to the objects that launch in it. */
export function bars(day, totals, open) {
  const most = Math.max(...totals);
  function bar(count, step) {
    if (!count) return el("span");
    const title = `${weekday(startOf(day, step))} · ${counted(count, "run")}`;
    const href = changed({ at: step !== open && startOf(day, step) });
    return el("a", { href, title, tabindex: -1, "aria-current": step === open && "true" }, el("i", { "--height": count / most }));
  }
  return el("div.bars", {}, totals.map(bar));
}
