// One object: what is wrong and what to do, the objects that it is tied to, and its runs.

import { back, path } from "./address.js";
import { causeCell, nameCell, stateCell } from "./cells.js";
import { el, fill } from "./dom.js";
import { badge, command, facts, icon, linked, notice, progress, toneOf } from "./parts.js";
import { runPanel } from "./run_panel.js";
import { ask, store } from "./store.js";
import { age, moment, number, relative, seconds } from "./words.js";

function summary(key, detail) {
  const { row, counters, lastSuccess, hasRuns, pausedBy } = detail;
  const [kind, namespace, name] = key.split("/");
  const heading = el("h1", {}, el("span.faint", {}, `${namespace} / `), name);
  const totals = ["succeeded", "failed", "missed"].map((each) => `${number(counters[each])} ${each}`).join(", ");
  return [
    el("div.title", {}, heading, badge(row.state)),
    facts({
      Kind: kind,
      ...detail.facts,
      Cadence: row.cadence && `${row.cadence} (${row.zone})`,
      "Next run": row.next && `${moment(row.next)}, ${relative(row.next)}`,
      "Last success": hasRuns && (lastSuccess ? relative(seconds(lastSuccess)) : "never"),
      "Paused by": pausedBy,
      "In all": hasRuns && totals,
    }),
  ];
}

function concern({ state, message, age: since, steps = [] }, links) {
  const step = (each) => el("li", {}, each.command && command(each.command), each.remark && el("span", {}, each.remark));
  return el(
    `section.card.concern.${toneOf(state)}`,
    {},
    el("h2", {}, icon(state), state, since && el("span.faint", {}, age(since))),
    el("p", {}, linked(message, links)),
    steps.length > 0 && el("ol", { "aria-label": "What to do" }, steps.map(step)),
  );
}

function concerns({ row, concerns: found }) {
  const all = found.length || !row.cause ? found : [{ state: row.state, message: row.cause }];
  return [row.rows && goingOut(row.rows), all.map((each) => concern(each, row.links))];
}

function goingOut(rows) {
  const heading = el("h2", {}, icon("GoingOut"), "Going out");
  return el("section.card.concern.busy", {}, heading, el("p", {}, `Rows: ${rows.summary}`), progress(rows));
}

function neighbours({ heading, rows, more }) {
  const line = (row) => el("li", {}, nameCell(row), row.state && stateCell(row), row.state && causeCell(row));
  const rest = more > 0 && el("p.faint", {}, `and ${number(more)} more`);
  return el("section.card.neighbours", { "aria-label": heading }, el("h2", {}, heading), el("ol", {}, rows.map(line)), rest);
}

function closedDays(days) {
  const line = ([day, name]) => el("li", {}, el("span", {}, day), el("span", {}, name));
  const none = !days.length && el("p.faint", {}, "It closes no day but its weekends.");
  return el("section.card.neighbours.days", {}, el("h2", {}, "Next closed days"), el("ol", {}, days.map(line)), none);
}

export function objectView(key) {
  let detail;
  const [head, cards, tied, end] = [el("section.summary"), el("div"), el("div.tied"), el("div")];
  const [link, runs] = [el("a.back", {}, "← All objects"), runPanel(key)];

  function draw() {
    link.href = back();
    if (!detail) return fill(head, notice(store.phase === "stopped" ? "This object has not been loaded" : "Loading…"));
    fill(head, detail.absent ? notice(...detail.absent) : summary(key, detail));
    fill(cards, !detail.absent && concerns(detail));
    fill(tied, detail.closedDays && closedDays(detail.closedDays), detail.neighbours.map(neighbours));
    runs.node.hidden = !detail.runs?.length;
    fill(end, detail.hasRuns && runs.node.hidden && el("p.card.nothing", {}, "It has had no run yet."));
    if (!runs.node.hidden) runs.show(detail);
  }

  async function update() {
    draw();
    detail = await ask("object", { key }).catch(() => detail);
    if (path() === key) draw();
  }

  runs.node.hidden = true;
  return { node: el("div", {}, link, head, cards, tied, runs.node, end), update };
}
