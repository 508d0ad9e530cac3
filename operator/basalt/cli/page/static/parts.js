// Small pieces that several views share. Each state has a word and a shape as well as a colour.

import { toObject } from "./address.js";
import { el } from "./dom.js";
import { counted, local, moment, took } from "./words.js";

const SHAPES = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  bang: "M8 3v6.5M8 12.6v.1",
  glass: "M4 2.5h8L8 8l4 5.5H4L8 8z",
  ring: "M8 3.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9z",
  query: "M5.5 5.5a2.5 2.5 0 114 2C8.5 8.2 8 8.6 8 10M8 13v.1",
  pause: "M5.5 4v8M10.5 4v8",
  play: "M5 3.5v9L12.5 8z",
  again: "M12.5 8a4.5 4.5 0 11-1.6-3.4M11.5 2v3h-3",
  sheet: "M3 4.5h10V13H3zM3 7.5h10M6 2.5v2M10 2.5v2",
  moon: "M12.5 9.5a5 5 0 11-6-6 4.5 4.5 0 006 6z",
  dash: "M4 8h8",
  dots: "M3.5 8h.1M8 8h.1M12.5 8h.1",
};
const LOOKS = {
  Stalled: ["bad", "bang"],
  Unserved: ["bad", "bang"],
  Halted: ["bad", "pause"],
  Late: ["bad", "glass"],
  Stuck: ["bad", "glass"],
  Failed: ["bad", "cross"],
  Missed: ["warn", "ring"],
  Unknown: ["warn", "query"],
  Warning: ["warn", "bang"],
  Paused: ["calm", "pause"],
  Suspended: ["calm", "pause"],
  Recovered: ["good", "check"],
  Scheduled: ["good", "check"],
  Following: ["good", "check"],
  Succeeded: ["good", "check"],
  Active: ["busy", "play"],
  GoingOut: ["busy", "play"],
  Waiting: ["busy", "dots"],
  Retrying: ["warn", "again"],
  Closed: ["calm", "sheet"],
  Standby: ["calm", "moon"],
  Blocking: ["busy", "glass"],
  Skipped: ["calm", "dash"],
  Cancelled: ["calm", "cross"],
};

export const toneOf = (state) => (LOOKS[state] ?? ["calm"])[0];

export function icon(state) {
  const d = SHAPES[LOOKS[state]?.[1] ?? "dots"];
  return el("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, el("path", { d }));
}

export function badge(state) {
  return el(`span.badge.${toneOf(state)}`, { title: state }, icon(state), el("span", {}, state));
}

export function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => value || value === 0);
  return el("dl.facts", {}, known.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

/** How far a slot has got with its rows. Until their number is known, the bar has no value. */
export function progress({ done, total }) {
  return el("progress", { max: total || null, value: total ? done : null, "aria-label": "Rows" });
}

/** A cause in which each name of the objects with those keys leads to that object. */
export function linked(text, keys = []) {
  const unused = new Set(keys);
  if (!unused.size) return local(text);
  return local(text).split(/((?:[a-z]+:)?[a-z0-9](?:[-a-z0-9./]*[a-z0-9])?)/).map((word, index) => {
    const name = word.split(":").at(-1);
    const key = index % 2 && [...unused].find((each) => each.endsWith(`/${name}`));
    return unused.delete(key) ? el("a.named", { href: toObject(key) }, word) : word;
  });
}

/** Runs as bars, oldest first. A bar's height is the run's duration, and any outcome but success has a mark. */
export function strip(key, newestFirst, chosen) {
  const longest = Math.max(1, ...newestFirst.map((run) => (run.state === "Succeeded" ? run.took : 0)));
  const bars = newestFirst.toReversed().map((run) =>
    el(
      `a.run.${toneOf(run.state)}`,
      {
        href: toObject(key, run),
        tabindex: -1,
        title: [moment(run.slot), run.state, run.reason, took(run.took)].filter(Boolean).join(" · "),
        "data-state": run.state,
        "aria-current": run === chosen && "true",
        "--height": Math.min((run.took ?? 0) / longest, 1).toFixed(2),
      },
      run.state !== "Succeeded" && icon(run.state),
    ),
  );
  const good = newestFirst.filter((run) => run.state === "Succeeded").length;
  const label = `${good} of the last ${counted(newestFirst.length, "run")} succeeded`;
  return el("div.strip", { role: "img", "aria-label": label }, bars);
}

export function command(text) {
  async function copy({ currentTarget: button }) {
    const copied = await navigator.clipboard.writeText(text).then(() => true, () => false);
    if (!copied) getSelection().selectAllChildren(button.previousSibling);
    button.dataset.done = copied ? "Copied" : "Selected";
    setTimeout(() => delete button.dataset.done, 1500);
  }
  const button = el("button", { onclick: copy, "aria-label": `Copy ${text}`, "data-focus": text }, "Copy");
  return el("div.command", {}, el("code", {}, text), button);
}

/** Stands in for a view that has nothing to show. */
export function notice(title, ...body) {
  return el("section.notice", {}, el("h1", {}, title), body.map((each) => (each?.nodeType ? each : el("p", {}, each))));
}
