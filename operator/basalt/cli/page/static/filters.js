// The search box, the namespaces and the states.

import { changed, chosen, path, query } from "./address.js";
import { el, fill } from "./dom.js";
import { icon, toneOf } from "./parts.js";
import { search } from "./search.js";
import { store } from "./store.js";
import { number, sentence } from "./words.js";

export const NEEDY = "needs-a-person";

/** `update` draws the view again. */
export function filters(update) {
  /** The address that typing last led to. The letters of one search share an entry of the browser's history. */
  let typed = null;

  function type({ target }) {
    location[location.hash === typed ? "replace" : "assign"](changed({ q: target.value }));
    typed = location.hash;
  }

  const box = el("input", {
    type: "search",
    placeholder: "Name, cause or label",
    "aria-label": "Filter by name, cause or label",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
    autocomplete: "off",
    oninput: type,
  });
  const choose = ({ target }) => location.assign(changed({ namespace: target.value }));
  const namespaces = el("select", { "aria-label": "Namespace", onchange: choose });
  const chips = el("nav.chips", { "aria-label": "States" });

  function chip(value, label, count) {
    const attributes = { href: changed({ state: value }), "aria-current": value === chosen("state") && "true" };
    const mark = value === label && el(`span.${toneOf(value)}`, {}, icon(value));
    return el("a.chip", { ...attributes, "data-focus": label }, mark, label, el("b", {}, number(count)));
  }

  /** Bring the controls up to date. `found` passes the namespace and the search, and `rows` the state as well. */
  function apply() {
    const [text, namespace, state] = ["q", "namespace", "state"].map(chosen);
    if (box.value !== text) box.value = text;
    const names = [...new Set([...store.sorted.map((row) => row.namespace), namespace])].filter(Boolean).sort();
    fill(namespaces, el("option", { value: "" }, "All namespaces"), names.map((name) => el("option", {}, name)));
    namespaces.value = namespace;
    namespaces.hidden = Boolean(store.about.namespace) && !namespace;

    const { matches, fault, pending } = search(text, update);
    box.ariaInvalid = Boolean(fault);
    const found = store.sorted.filter((row) => (!namespace || row.namespace === namespace) && matches(row));
    const needy = found.filter((row) => row.needs);
    const counts = new Map();
    for (const row of found) counts.set(row.state, (counts.get(row.state) ?? 0) + 1);
    if (state && state !== NEEDY && !counts.has(state)) counts.set(state, 0);
    fill(
      chips,
      chip("", "All", found.length),
      (needy.length > 0 || state === NEEDY) && chip(NEEDY, "Need a person", needy.length),
      [...counts].map(([each, count]) => chip(each, each, count)),
    );
    const rows = state === NEEDY ? needy : state ? found.filter((row) => row.state === state) : found;
    return { found, rows, fault, pending };
  }

  return { nodes: [el("div.fields", {}, box, namespaces), chips], apply };
}

export function nothingFound(text, fault) {
  const clear = query().size > 0 && el("a", { href: `#/${path()}` }, "Clear the filters");
  return el("p.nothing", {}, `${fault ? sentence(fault) : text} `, clear);
}
