// The coming 24 hours: how many launches each quarter of an hour has, and whose they are.

import { changed, chosen, toObject } from "./address.js";
import { nameCell } from "./cells.js";
import { bars, hours, startOf, stepOf, track } from "./day_chart.js";
import { el, fill } from "./dom.js";
import { filters, nothingFound } from "./filters.js";
import { longList } from "./long_list.js";
import { ask, now, store } from "./store.js";
import { clock, counted, moment, number, relative, weekday, zone } from "./words.js";

const REFRESH = 20;
const NAMED = 3;

/** A sentence that names the first few rows. */
function remark(lead, rows) {
  const links = rows.slice(0, NAMED).map((row, index) => [index > 0 && ", ", el("a", { href: toObject(row.key) }, row.name)]);
  return rows.length > 0 && el("p", {}, lead, links, rows.length > NAMED && ` and ${number(rows.length - NAMED)} more`, ".");
}

/** The Calendars that are closed today. Where none is in the list, the objects that have lost their slots say so. */
function closedDays(rows) {
  const closed = rows.filter((row) => row.state === "Closed");
  const calendars = closed.filter((row) => row.kind === "Calendar");
  const line = (row) => el("p", {}, el("a", { href: toObject(row.key) }, row.name), `: ${row.cause}.`);
  return (calendars.length ? calendars : closed).slice(0, NAMED).map(line);
}

export function dayView() {
  let [day, dueAt, open] = [null, 0, null];
  const patternOf = (row) => day.patterns[day.objects[row.key]] ?? [];
  /** The object's first quarter of an hour, or the one that is open. */
  const quarterOf = (row) => patternOf(row).find(([first]) => open === null || stepOf(day, first) === open);

  function draw(row) {
    const [first, count] = quarterOf(row);
    const below = open !== null && count > 1 ? `and ${number(count - 1)} more` : first > now() ? relative(first) : "due";
    const when = el("div.next", { title: moment(first) }, el("b", {}, weekday(first)), el("small", {}, below));
    return [nameCell(row), track(day, patternOf(row), open), when];
  }

  const list = longList("Objects, soonest first", draw);
  const [head, controls, end] = [el("section.verdict"), filters(update), el("div")];
  const [chart, axis] = [el("div.load"), el("div.heads", { "aria-hidden": "true" })];
  const opened = el("nav.quarter", { "aria-label": "Quarters of an hour" });

  async function refresh() {
    dueAt = now() + REFRESH;
    day = await ask("day").catch(() => day);
    // The count is taken again once a launch in it has passed, but not for each of a stream of them.
    const soonest = day?.patterns.reduce((least, [[first]]) => Math.min(least, first), dueAt);
    dueAt = Math.max(soonest ?? dueAt, now() + REFRESH / 4);
    update();
  }

  const toStep = (step, text) => step >= 0 && el("a", { href: changed({ at: startOf(day, step) }), "data-focus": text }, text);

  function openQuarter(totals, objects) {
    const words = `${weekday(startOf(day, open))} to ${clock(startOf(day, open + 1))}`;
    return [
      el("h2", {}, `${words}: ${counted(totals[open] ?? 0, "run")} of ${counted(objects, "object")}`),
      toStep(totals.findLastIndex((count, step) => count && step < open), "Earlier"),
      toStep(totals.findIndex((count, step) => count && step > open), "Later"),
      el("a", { href: changed({ at: null }) }, "Whole day"),
    ];
  }

  function summary(totals, passing) {
    const [all, most] = [totals.reduce((a, b) => a + b), Math.max(...totals)];
    const busiest = totals.indexOf(most);
    const begins = toStep(busiest, clock(startOf(day, busiest)));
    const peak = most > 0 && ["The busiest quarter of an hour begins at ", begins, `, with ${counted(most, "run")}. `];
    const leftOut = new Set(day.leftOut);
    return el(
      "div",
      {},
      el("h1", {}, `${counted(all, "run")} in the coming day`),
      el("p", {}, peak, `Times are in ${zone}.`),
      closedDays(passing),
      remark("Left out, where their times are not known here: ", passing.filter((row) => leftOut.has(row.key))),
    );
  }

  function update() {
    if (now() > dueAt && store.phase !== "stopped") refresh();
    const { rows: passing, fault, pending } = controls.apply();
    if (!day || pending) {
      fill(head, el("div", {}, el("h1", {}, "The coming day"), el("p", {}, "Working out the slots…")));
      return list.show([]);
    }
    const at = Number(chosen("at"));
    open = at > 0 && at < 2 ** 32 ? stepOf(day, at) : null;
    const totals = new Array(day.steps).fill(0);
    for (const row of passing) for (const [first, count] of patternOf(row)) totals[stepOf(day, first)] += count;
    const timed = passing.map((row) => [row, quarterOf(row)]).filter(([, quarter]) => quarter);
    const rows = timed.sort((a, b) => a[1][0] - b[1][0]).map(([row]) => row);
    fill(head, summary(totals, passing));
    const caption = el("span.faint", {}, "Runs in each 15 minutes. Choose a bar to see whose they are.");
    fill(chart, totals.some(Boolean) && [caption, bars(day, totals, open)]);
    fill(opened, open !== null && openQuarter(totals, rows.length));
    fill(axis, el("span", {}, "Name"), hours(day), el("span", {}, open === null ? "Next" : "At"));
    const span = open === null ? "the coming day" : "that quarter of an hour";
    fill(end, !rows.length && nothingFound(`Nothing is due in ${span}.`, fault));
    list.show(rows);
  }

  const grid = el("section.card.grid.day", {}, opened, chart, axis, list.node, end);
  return { node: el("div", {}, el("div.intro", {}, head, controls.nodes), grid), update, list };
}
