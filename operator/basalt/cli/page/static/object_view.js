// One object: what is wrong and what to do, its runs, and the chosen run's cause and log.

import { el, fill } from "./dom.js";
import { query } from "./filters.js";
import { logPanel } from "./log_panel.js";
import {
  age, badge, command, icon, moment, notice, number, objectLink, relative, seconds, strip, toneOf, took, zone,
} from "./parts.js";
import { ask, store } from "./store.js";

function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => value || value === 0);
  return el("dl.facts", {}, known.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

function summary(key, { row, counters, lastSuccess, hasRuns, pausedBy }) {
  const [kind, namespace, name] = key.split("/");
  const heading = el("h1", {}, el("span.faint", {}, `${namespace} / `), name);
  const totals = ["succeeded", "failed", "missed"].map((each) => `${number(counters[each])} ${each}`).join(", ");
  return [
    el("div.title", {}, heading, badge(row.state)),
    facts({
      Kind: kind,
      Cadence: row.cadence && `${row.cadence} (${row.zone})`,
      "Next run": row.next && `${moment(row.next)}, ${relative(row.next)}`,
      "Last success": hasRuns && (lastSuccess ? relative(seconds(lastSuccess)) : "never"),
      "Paused by": pausedBy,
      "In all": hasRuns && totals,
    }),
  ];
}

function concern({ state, message, at, steps }) {
  const step = (each) => el("li", {}, each.command && command(each.command), each.remark && el("span", {}, each.remark));
  return el(
    `section.card.concern.${toneOf(state)}`,
    {},
    el("h2", {}, icon(state), state, at && el("span.faint", {}, age(state, seconds(at)))),
    el("p", {}, message),
    steps.length > 0 && el("ol", { "aria-label": "What to do" }, steps.map(step)),
  );
}

function runLine(key, run, chosen) {
  const attributes = { href: objectLink(key, run.id), "aria-current": run === chosen && "true" };
  const state = el(`span.${toneOf(run.state)}`, {}, icon(run.state), run.reason || run.state);
  const cells = [el("span", {}, moment(run.slot)), state, el("span.faint", {}, took(run.took))];
  return el("a", { ...attributes, "data-focus": run.id, "aria-description": run.state }, cells);
}

function runFacts(run) {
  const { result, rows } = run;
  return [
    el("div.title", {}, el("h2", {}, `Run of ${moment(run.slot)}`), badge(run.state)),
    (run.message || run.reason) && el("p.message", {}, run.message ?? run.reason),
    rows?.total > 0 && !run.outcome && el("progress", { max: rows.total, value: rows.done, "aria-label": "Rows" }),
    facts({
      Reason: run.reason,
      "Exit code": run.exitCode,
      Container: run.container,
      Took: took(run.took),
      Trigger: run.requestedAt ? "retry" : run.trigger,
      "Requested by": run.requestedBy,
      Why: run.requestReason,
      "Field manager (a hint)": run.requestManager,
      "Cancelled by": run.cancelledBy,
      Try: run.attempt,
      Due: run.state === "Waiting" && run.retryAt && relative(seconds(run.retryAt)),
      "Try before": run.lastTry && `${run.lastTry.reason}, ${relative(seconds(run.lastTry.finishedAt))}`,
      Slots: run.count > 1 && number(run.count),
      Rows: rows?.summary,
      Items: !rows && result && `${result.found} found, ${result.redispatched} redispatched, ${result.failed} failed`,
      Parameters: Object.entries(run.parameters ?? {}).map((pair) => pair.join("=")).join(", "),
      Job: run.jobName,
      Id: run.runId,
    }),
    rows?.faults.length > 0 && el("ul.faults", { "aria-label": "Rows that failed" }, rows.faults.map((each) => el("li", {}, each))),
  ];
}

export function objectView(key, back) {
  let detail;
  const [head, concerns, chart, about] = [el("section.summary"), el("div"), el("div.chart"), el("div")];
  const lines = el("nav.runs", { "aria-label": "Runs, newest first", onkeydown: move });
  const log = logPanel(key);
  const caption = el("p.faint", {}, `Oldest first. A bar's height is the run's duration. Times are in ${zone}.`);
  const runs = el(
    "section.card.history",
    {},
    el("div.top", {}, el("h2", {}, "Runs"), caption, chart),
    lines,
    el("section.chosen", {}, about, log.node),
  );
  const body = el("div");

  function move(event) {
    const { nextSibling: below, previousSibling: above } = event.target;
    const next = { ArrowDown: below, j: below, ArrowUp: above, k: above }[event.key];
    if (!next || event.target === lines) return;
    event.preventDefault();
    next.focus();
    location.replace(next.hash);
  }

  function draw() {
    if (detail === undefined) {
      return fill(body, notice(store.phase === "stopped" ? "This object has not been loaded" : "Loading…"));
    }
    if (detail === null) {
      return fill(body, notice("No such object", `${key} is not here. It may have been deleted.`));
    }
    const wanted = query().get("run");
    const named = (id) => id && detail.runs.find((run) => run.id === id || run.scheduledAt === id);
    const blamed = detail.concerns.map((each) => named(each.runId ?? each.scheduledAt)).find(Boolean);
    const chosen = wanted ? named(wanted) : (blamed ?? detail.runs[0]);
    fill(head, summary(key, detail));
    fill(concerns, detail.concerns.map(concern));
    fill(chart, strip(key, detail.runs, chosen));
    fill(lines, detail.runs.map((run) => runLine(key, run, chosen)));
    fill(about, chosen ? runFacts(chosen) : el("p.message", {}, "Status no longer has that run."));
    const none = detail.hasRuns && el("p.card.nothing", {}, "It has had no run yet.");
    if (body.firstChild !== head) body.replaceChildren(head, concerns);
    fill(body, head, concerns, detail.runs.length ? runs : none);
    log.show(chosen);
  }

  async function update() {
    draw();
    detail = await ask("object", { key }).catch(() => detail);
    draw();
  }

  return { node: el("div", {}, el("a.back", { href: back }, "← All objects"), body), update };
}
