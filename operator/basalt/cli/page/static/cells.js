// The cells of an object's row, which the lists and an object's neighbours share.

import { toObject } from "./address.js";
import { el } from "./dom.js";
import { badge, linked, progress } from "./parts.js";
import { now } from "./store.js";
import { age, moment, relative, shortened } from "./words.js";

export function nameCell(row) {
  const [kind, namespace, name] = row.key.split("/");
  const zone = row.zone && row.zone !== "UTC" && row.zone;
  const facts = [shortened(namespace, 34), kind !== "Schedule" && kind, row.cadence, zone].filter(Boolean).join(" · ");
  const link = { href: toObject(row.key), title: `${namespace}/${name}`, "data-focus": row.key };
  return el("div.name", {}, el(name.length > 28 ? "a.open.long" : "a.open", link, shortened(name, 64)), el("small", {}, facts));
}

/** `said` has the cause and its age, if they are known better than the row has them. */
export function stateCell(row, said = row) {
  return el("div.state", {}, badge(row.state), said.age && el("small", {}, age(said.age)));
}

export function causeCell(row, said = row) {
  const last = row.last && `${row.last[0] === "Active" ? "Running, started" : row.last[0]} ${relative(row.last[1])}`;
  const going = row.rows && el("span.going", {}, progress(row.rows), `Rows: ${row.rows.summary}`);
  if (!said.cause) return el("p.cause.faint", {}, going, row.note ?? last ?? (row.state && "No run yet"));
  return el("p.cause", {}, going, linked(said.cause, row.links));
}

export function nextCell(row) {
  const when = !row.next ? "–" : row.next > now() ? relative(row.next) : "due";
  return el("div.next", { title: row.next && moment(row.next) }, when);
}
