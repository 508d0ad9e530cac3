// The search box, the namespaces and the states. What is chosen lives in the address, so it can be linked to.

import { el, fill } from "./dom.js";
import { icon, number, toneOf } from "./parts.js";
import { store } from "./store.js";

const NEEDY = "needs-a-person";

export const query = () => new URLSearchParams(location.hash.split("?")[1]);

function withFilter(name, value) {
  const next = query();
  if (value) next.set(name, value);
  else next.delete(name);
  return `${location.hash.split("?")[0] || "#/"}${next.size ? `?${next}` : ""}`;
}

/** Each word must be in the name, the state or the cause. One with `=` must be a label. */
function matcher(text) {
  const words = text.split(/\s+/).filter(Boolean);
  return (row) =>
    words.every((word) => {
      const [label, value] = word.split("=");
      if (value !== undefined) return value ? row.labels?.[label] === value : label in (row.labels ?? {});
      row.text ??= `${row.key} ${row.state} ${row.cause ?? ""}`.toLowerCase();
      return row.text.includes(word.toLowerCase());
    });
}

export function filters() {
  const choose = (name) => (event) => location.replace(withFilter(name, event.target.value));
  const search = el("input", {
    type: "search",
    placeholder: "Name, cause or label",
    "aria-label": "Filter by name, cause or label",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
    oninput: choose("q"),
  });
  const namespaces = el("select", { "aria-label": "Namespace", onchange: choose("namespace") });
  const chips = el("nav.chips", { "aria-label": "States" });

  function chip(value, label, count, chosen) {
    const attributes = { href: withFilter("state", value), "aria-current": value === chosen && "true" };
    const mark = value === label && el(`span.${toneOf(value)}`, {}, icon(value));
    return el("a.chip", { ...attributes, "data-focus": label }, mark, label, el("b", {}, number(count)));
  }

  /** Bring the controls up to date, and give the rows that pass them. */
  function apply() {
    const [text, namespace, state] = ["q", "namespace", "state"].map((name) => query().get(name) ?? "");
    if (document.activeElement !== search) search.value = text;
    const names = [...new Set([...store.sorted.map((row) => row.namespace), namespace])].filter(Boolean).sort();
    fill(namespaces, el("option", { value: "" }, "All namespaces"), names.map((name) => el("option", {}, name)));
    namespaces.value = namespace;
    namespaces.hidden = Boolean(store.about.namespace);

    const matches = matcher(text);
    const found = store.sorted.filter((row) => (!namespace || row.namespace === namespace) && matches(row));
    const needy = found.filter((row) => row.needs);
    const counts = new Map();
    for (const row of found) counts.set(row.state, (counts.get(row.state) ?? 0) + 1);
    if (state && state !== NEEDY && !counts.has(state)) counts.set(state, 0);
    fill(
      chips,
      chip("", "All", found.length, state),
      (needy.length > 0 || state === NEEDY) && chip(NEEDY, "Need a person", needy.length, state),
      [...counts].map(([each, count]) => chip(each, each, count, state)),
    );
    return state === NEEDY ? needy : state ? found.filter((row) => row.state === state) : found;
  }

  return { nodes: [el("div.fields", {}, search, namespaces), chips], apply };
}

export function nothingFound(text) {
  const clear = query().size > 0 && el("a", { href: location.hash.split("?")[0] }, "Clear the filters");
  return el("p.nothing", {}, `${text} `, clear);
}
