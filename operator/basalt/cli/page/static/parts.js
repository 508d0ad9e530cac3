// Small pieces that several views share. Each state has a word and a shape as well as a colour.

import { el } from "./dom.js";
import { now } from "./store.js";

const SHAPES = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  bang: "M8 3v6.5M8 12.6v.1",
  glass: "M4 2.5h8L8 8l4 5.5H4L8 8z",
  ring: "M8 3.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9z",
  query: "M5.5 5.5a2.5 2.5 0 114 2C8.5 8.2 8 8.6 8 10M8 13v.1",
  pause: "M5.5 4v8M10.5 4v8",
  play: "M5 3.5v9L12.5 8z",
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
  Waiting: ["busy", "dots"],
  Retrying: ["busy", "play"],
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

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const seconds = (stamp) => Date.parse(stamp) / 1000;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

function span(length) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([each]) => length >= 2 * each) ?? [1, "s"];
  return `${Math.floor(length / size)}${unit}`;
}

export const relative = (at) => (at > now() ? `in ${span(at - now())}` : `${span(now() - at)} ago`);

/** When a concern arose, or for one that goes on, for how long it has. */
export const age = (state, at) => (["Waiting", "Stuck"].includes(state) ? `for ${span(Math.max(now() - at, 0))}` : relative(at));

export function took(length) {
  if (length == null) return "";
  const whole = Math.round(length);
  if (whole >= 3600) return `${Math.floor(whole / 3600)}h ${Math.floor(whole / 60) % 60}m`;
  return whole >= 60 ? `${Math.floor(whole / 60)}m ${whole % 60}s` : `${whole}s`;
}

function formatter(options) {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (at) => format.format(at * 1000);
}

const HOURS = { hour: "2-digit", minute: "2-digit" };
export const clock = formatter(HOURS);
export const moment = formatter({ month: "short", day: "numeric", ...HOURS, second: "2-digit" });
export const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;

export function objectLink(key, run) {
  return `#/${key}${run ? `?${new URLSearchParams({ run })}` : ""}`;
}

/** Runs as bars, oldest first. A bar's height is the run's duration, and any outcome but success has a mark. */
export function strip(key, newestFirst, chosen) {
  const longest = Math.max(1, ...newestFirst.map((run) => (run.state === "Succeeded" ? run.took : 0)));
  const bars = newestFirst.toReversed().map((run) =>
    el(
      `a.run.${toneOf(run.state)}`,
      {
        href: objectLink(key, run.id),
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
