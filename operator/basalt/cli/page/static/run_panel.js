// An object's runs, and the chosen one's cause and log. The choice holds while newer runs come and older ones go.

import { changed, chosen, toObject } from "./address.js";
import { el, fill } from "./dom.js";
import { logPanel } from "./log_panel.js";
import { badge, facts, icon, progress, strip, toneOf } from "./parts.js";
import { local, moment, number, relative, seconds, took, zone } from "./words.js";

function runLine(key, run, current) {
  const attributes = { href: toObject(key, run), "aria-current": run === current && "true" };
  const words = run.state === "Retrying" ? run.state : run.reason || run.state;
  const trigger = run.trigger !== "schedule" && run.trigger;
  const aside = run.attempt ? `try ${run.attempt}` : run.count > 1 ? `× ${number(run.count)}` : trigger;
  const state = el(`span.${toneOf(run.state)}`, {}, icon(run.state), words, aside && el("span.faint", {}, aside));
  const cells = [el("span", {}, moment(run.slot)), state, el("span.faint", {}, took(run.took))];
  return el("a", { ...attributes, "data-focus": run.id, "aria-description": run.state }, cells);
}

function runFacts(run) {
  const { result, rows } = run;
  return [
    el("div.title", {}, el("h2", {}, `Run of ${moment(run.slot)}`), badge(run.state)),
    (run.message || run.reason) && el("p.message", {}, local(run.message ?? run.reason)),
    rows && !run.outcome && !run.item && progress(rows),
    facts({
      Reason: run.reason,
      "Exit code": run.exitCode,
      Container: run.container,
      Took: took(run.took),
      Trigger: run.trigger,
      "Requested by": run.requestedBy ?? (run.requestManager && "an unnamed user"),
      Why: run.requestReason,
      "Field manager (a hint)": run.requestManager,
      "Cancelled by": run.cancelledBy,
      Try: run.attempt,
      Due: run.state === "Retrying" && run.retryAt && relative(seconds(run.retryAt)),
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

/** The run that the worst concern is about, or else the newest. Of a run that is retried, the try that failed. */
function telling({ concerns, runs }) {
  const named = (id) => id && runs.find((run) => run.id === id || run.scheduledAt === id);
  const blamed = concerns.map((each) => named(each.runId ?? each.scheduledAt)).find(Boolean) ?? runs[0];
  return (!blamed.outcome && named(blamed.lastTry?.runId)) || blamed;
}

export function runPanel(key) {
  const [chart, about] = [el("div.chart"), el("div")];
  const lines = el("nav.runs", { "aria-label": "Runs, newest first", onkeydown: move });
  const log = logPanel(key);
  const caption = el("p.faint", {}, `Oldest first. A bar's height is the run's duration. Times are in ${zone}.`);
  const top = el("div.top", {}, el("h2", {}, "Runs"), caption, chart);
  const node = el("section.card.history", {}, top, lines, el("section.chosen", {}, about, log.node));
  /** The chosen run as it was last seen in full. Status keeps only the last ten so. */
  let held = null;

  function move(event) {
    const { nextSibling: below, previousSibling: above } = event.target;
    const next = { ArrowDown: below, j: below, ArrowUp: above, k: above }[event.key];
    if (!next || event.target === lines) return;
    event.preventDefault();
    next.focus();
    location.replace(next.hash);
  }

  function show(detail) {
    if (!chosen("run")) {
      const { id, slot } = telling(detail);
      history.replaceState(null, "", changed({ run: id, slot }));
    }
    const [id, slot] = [chosen("run"), Number(chosen("slot"))];
    const exact = detail.runs.find((run) => run.id === id) ?? detail.runs.find((run) => run.scheduledAt === id);
    const current = exact ?? detail.runs.findLast((run) => run.slot === slot);
    const isHeld = held?.id === id && !exact && (held.outcome || !current);
    const shown = isHeld ? held : current && { ...current, id: current.runId && !exact ? current.id : id };
    held = shown;
    fill(chart, strip(key, detail.runs, current));
    fill(lines, detail.runs.map((run) => runLine(key, run, current)));
    fill(about, shown ? runFacts(shown) : el("p.message", {}, "Status no longer has that run."));
    log.show(shown);
  }

  return { node, show };
}
