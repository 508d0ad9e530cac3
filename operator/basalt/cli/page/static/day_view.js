// The coming 24 hours: how many launches each quarter of an hour has, and whose they are.

import { el, fill } from "./dom.js";
import { filters, nothingFound } from "./filters.js";
import { longList } from "./long_list.js";
import { clock, counted, zone } from "./parts.js";
import { nameCell, nextCell } from "./runs_view.js";
import { ask, now, store } from "./store.js";

const STEPS = 96;
const REFRESH = 20;

function hours(day) {
  const marks = [];
  for (let step = 0; step < STEPS - 3; step++) {
    const at = new Date((day.start + step * day.step) * 1000);
    if (at.getMinutes() || at.getHours() % 3) continue;
    marks.push(el(at.getHours() % 6 ? "span.minor" : "span", { "--at": step / STEPS }, clock(at / 1000)));
  }
  return el("div.hours", {}, marks);
}

function track(pattern) {
  const d = pattern.map(([step]) => `M${step}.15 0h.7v1h-.7z`).join("");
  const label = counted(pattern.reduce((sum, [, count]) => sum + count, 0), "run");
  const attributes = { viewBox: `0 0 ${STEPS} 1`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  return el("svg.track", attributes, el("path", { d }));
}

export function dayView() {
  let [day, askedAt] = [null, 0];
  const patternOf = (row) => day.patterns[day.objects[row.key]] ?? [];
  const list = longList("Objects, soonest first", (row) => [nameCell(row), track(patternOf(row)), nextCell(row)]);
  const [head, controls, end] = [el("section.verdict"), filters(), el("div")];
  const [chart, axis] = [el("div.load"), el("div.heads", { "aria-hidden": "true" })];

  async function refresh() {
    askedAt = now();
    day = await ask("day").catch(() => day);
    update();
  }

  function update() {
    if (now() > askedAt + REFRESH && store.phase !== "stopped") refresh();
    const passing = controls.apply();
    if (!day) return fill(head, el("div", {}, el("h1", {}, "The coming day"), el("p", {}, "Working out the slots…")));
    const rows = passing.filter((row) => row.key in day.objects).sort((a, b) => a.next - b.next);
    const totals = new Array(STEPS).fill(0);
    for (const row of rows) for (const [step, count] of patternOf(row)) totals[step] += count;
    const [all, most] = [totals.reduce((a, b) => a + b), Math.max(...totals)];
    const from = (step) => clock(day.start + step * day.step);
    const peak = most ? `The busiest quarter of an hour begins at ${from(totals.indexOf(most))}, with ${counted(most, "run")}. ` : "";
    const title = el("h1", {}, `${counted(all, "run")} in the coming day`);
    fill(head, el("div", {}, title, el("p", {}, `${peak}Times are in ${zone}.`)));
    const bar = (count, step) => el("i", { "--height": count / most, title: `${from(step)} · ${counted(count, "run")}` });
    fill(chart, most > 0 && [el("span.faint", {}, "Runs in each 15 minutes"), el("div.bars", {}, totals.map(bar))]);
    fill(axis, el("span", {}, "Name"), hours(day), el("span", {}, "Next"));
    fill(end, !rows.length && nothingFound("Nothing is due in the coming day."));
    list.show(rows);
  }

  const grid = el("section.card.grid.day", {}, chart, axis, list.node, end);
  return { node: el("div", {}, el("div.intro", {}, head, controls.nodes), grid), update, list };
}
