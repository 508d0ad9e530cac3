// The first view: whether anything needs a person, and a grid of objects by their recent runs.

import { el, fill } from "./dom.js";
import { filters, nothingFound } from "./filters.js";
import { longList } from "./long_list.js";
import { age, badge, counted, icon, moment, number, objectLink, relative, strip } from "./parts.js";
import { ask, now, store } from "./store.js";

const AT_ONCE = 20;

export function nameCell(row) {
  const zone = row.zone && row.zone !== "UTC" && row.zone;
  const facts = [row.kind !== "Schedule" && row.kind, row.cadence, zone].filter(Boolean).join(" · ");
  const link = { href: objectLink(row.key), title: `${row.namespace}/${row.name}`, "data-focus": row.key };
  const name = el("a.open", link, el("span.faint", {}, `${row.namespace} / `), row.name);
  return el("div.name", {}, name, el("small", {}, facts));
}

export function nextCell(row) {
  const when = !row.next ? "–" : row.next > now() ? relative(row.next) : "due";
  return el("div.next", { title: row.next && moment(row.next) }, when);
}

function verdict() {
  const needy = store.sorted.filter((row) => row.needs).length;
  const active = store.sorted.filter((row) => row.last?.[0] === "Active").length;
  const namespaces = new Set(store.sorted.map((row) => row.namespace)).size;
  let [tone, shape, words] = ["good", "Scheduled", "Nothing needs a person"];
  if (store.leading === false) [tone, shape, words] = ["bad", "Stalled", "No operator is leading"];
  else if (needy) [tone, shape, words] = ["bad", "Stalled", `${number(needy)} need${needy === 1 ? "s" : ""} a person`];
  else if (store.phase !== "live") [tone, shape, words] = ["calm", "Unknown", "The present state is unknown"];
  else if (!store.leading) [tone, shape, words] = ["warn", "Unknown", "It is unknown whether an operator is serving"];
  else if (store.why) [tone, shape, words] = ["calm", "Unknown", "No fault among the objects that you may see"];
  const waiting = store.sorted.filter((row) => row.state === "Waiting").length;
  const facts = `${counted(store.sorted.length, "object")} in ${counted(namespaces, "namespace")}`;
  return [
    el(`span.seal.${tone}`, {}, icon(shape)),
    el("div", {}, el("h1", {}, words), el("p", {}, `${facts} · ${number(active)} running${waiting ? ` · ${number(waiting)} waiting` : ""}`)),
  ];
}

export function runsView() {
  const strips = new Map();
  let asking = false;

  /** Runs are fetched only near the screen, and ahead of it in whole batches, so that a row is drawn once. */
  async function fetchStrips(near, ahead) {
    const isStale = (row) => strips.get(row.key)?.version !== row.version;
    const stale = [...near, ...ahead].filter(isStale).slice(0, AT_ONCE);
    if (asking || store.phase === "stopped" || !(near.some(isStale) || stale.length === AT_ONCE)) return;
    asking = true;
    const found = await ask("strips", stale.map((row) => ["key", row.key])).catch(() => null);
    asking = false;
    if (!found) return;
    for (const { key, version } of stale) strips.set(key, { version, runs: found[key] ?? [] });
    list.redraw(stale.map((row) => row.key));
  }

  function draw(row) {
    const last = row.last && `${row.last[0] === "Active" ? "Running, started" : row.last[0]} ${relative(row.last[1])}`;
    const cause = row.cause
      ? el("p.cause", {}, row.rows && `Rows: ${row.rows} · `, row.cause, row.at && el("span.faint", {}, ` · ${age(row.state, row.at)}`))
      : el("p.cause.faint", {}, last || "No run yet", row.rows && ` · ${row.rows}`);
    const runs = strips.get(row.key)?.runs;
    return [badge(row.state), nameCell(row), cause, runs ? strip(row.key, runs) : el("div.strip"), nextCell(row)];
  }

  const list = longList("Objects, worst first", draw, fetchStrips);
  const [head, controls, end] = [el("section.verdict"), filters(), el("div")];
  const titles = ["State", "Name", "Latest", "Recent runs", "Next"].map((each) => el("span", {}, each));
  const grid = el("section.card.grid", {}, el("div.heads", { "aria-hidden": "true" }, titles), list.node, end);

  function update() {
    const rows = controls.apply();
    fill(head, verdict());
    fill(end, !rows.length && nothingFound("Nothing matches."));
    list.show(rows);
  }

  return { node: el("div", {}, el("div.intro", {}, head, controls.nodes), grid), update, list };
}
