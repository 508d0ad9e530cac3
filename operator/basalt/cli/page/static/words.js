// Numbers, times and names as people read them.

import { now } from "./store.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const needing = (count) => `${number(count)} need${count === 1 ? "s" : ""} a person`;
export const seconds = (stamp) => Date.parse(stamp) / 1000;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** Generated names tend to differ at their ends, so a name that is too long loses its middle. */
export function shortened(name, most) {
  const head = Math.floor(most / 3);
  return name.length <= most ? name : `${name.slice(0, head)}…${name.slice(head + 1 - most)}`;
}

function span(length) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([each]) => length >= 2 * each) ?? [1, "s"];
  return `${Math.floor(length / size)}${unit}`;
}

export const relative = (at) => (at > now() ? `in ${span(at - now())}` : `${span(now() - at)} ago`);

/** The server gives a pattern, such as "for {}", and the moment to count from. */
export const age = ([pattern, since]) => pattern.replace("{}", span(Math.max(now() - since, 0)));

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
export const weekday = formatter({ weekday: "short", ...HOURS });
export const moment = formatter({ month: "short", day: "numeric", ...HOURS, second: "2-digit" });
export const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;

const INSTANT = /(?<![\w/])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ(?![\w/])/g;

/** A message with its instants in the browser's zone, as all other times are. */
export const local = (text) => text.replace(INSTANT, (stamp) => (seconds(stamp) ? moment(seconds(stamp)) : stamp));
