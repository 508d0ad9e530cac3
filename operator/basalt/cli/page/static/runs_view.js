// The first view: whether anything needs a person, and a grid of objects by their recent runs.

import { causeCell, nameCell, nextCell, stateCell } from "./cells.js";
import { el, fill } from "./dom.js";
import { filters, nothingFound } from "./filters.js";
import { longList } from "./long_list.js";
import { strip } from "./parts.js";
import { ask, store } from "./store.js";
import { verdict } from "./verdict.js";

const AT_ONCE = 20;

export function runsView() {
  const strips = new Map();
  let asking = false;

  /** Runs are fetched only near the screen, and ahead of it in whole batches, so that a row is drawn once. */
  async function fetchStrips(near, ahead) {
    const isStale = (row) => strips.get(row.key)?.row !== row;
    const stale = [...near, ...ahead].filter(isStale).slice(0, AT_ONCE);
    if (asking || store.phase === "stopped" || !(near.some(isStale) || stale.length === AT_ONCE)) return;
    asking = true;
    const found = await ask("strips", stale.map((row) => ["key", row.key])).catch(() => null);
    asking = false;
    if (!found) return;
    for (const row of stale) strips.set(row.key, { ...found[row.key], row });
    list.redraw(stale.map((row) => row.key));
  }

  function draw(row) {
    const known = strips.get(row.key);
    const said = known?.state === row.state ? known : row;
    const runs = known?.runs?.length ? strip(row.key, known.runs) : el("div.strip");
    return [stateCell(row, said), nameCell(row), causeCell(row, said), runs, nextCell(row)];
  }

  const list = longList("Objects, worst first", draw, fetchStrips);
  const [head, controls, end] = [el("section.verdict"), filters(update), el("div")];
  const titles = ["State", "Name", "Latest", "Recent runs", "Next"].map((each) => el("span", {}, each));
  const grid = el("section.card.grid", {}, el("div.heads", { "aria-hidden": "true" }, titles), list.node, end);

  function update() {
    const { found, rows, fault, pending } = controls.apply();
    if (pending) return;
    fill(head, verdict(found));
    fill(end, !rows.length && nothingFound("Nothing matches.", fault));
    list.show(rows);
  }

  return { node: el("div", {}, el("div.intro", {}, head, controls.nodes), grid), update, list };
}
