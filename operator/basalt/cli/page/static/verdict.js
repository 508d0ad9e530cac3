// The headline: whether anything needs a person, among the objects that the namespace and the search leave.

import { chosen } from "./address.js";
import { el } from "./dom.js";
import { NEEDY } from "./filters.js";
import { icon } from "./parts.js";
import { store } from "./store.js";
import { counted, needing, number } from "./words.js";

const HAS_RUNS = ["Schedule", "Reconciler"];

function judged(found, needy) {
  const where = chosen("q") ? " among the matches" : chosen("namespace") && ` in ${chosen("namespace")}`;
  if (store.leading === false) return ["bad", "Stalled", "No operator is leading"];
  if (needy) return ["bad", "Stalled", `${needing(needy)}${where}`];
  if (store.phase !== "live") return ["calm", "Unknown", "The present state is unknown"];
  if (!store.leading) return ["warn", "Unknown", "It is unknown whether an operator is serving"];
  if (!found.length) return ["calm", "Unknown", "Nothing matches"];
  if (store.duty?.needsAPerson) return ["bad", "Stalled", "The replicas disagree about the duty"];
  if (store.duty?.onDuty === false) return ["calm", "Standby", `Standing by. Nothing needs a person${where}`];
  if (store.why) return ["calm", "Unknown", "No fault among the objects that you may see"];
  return ["good", "Scheduled", `Nothing needs a person${where}`];
}

export function verdict(found) {
  const count = (test, rows = found) => rows.filter(test).length;
  const needy = count((row) => row.needs);
  const [tone, shape, words] = judged(found, needy);
  const objects = found.filter((row) => HAS_RUNS.includes(row.kind));
  const namespaces = new Set(objects.map((row) => row.namespace)).size;
  const facts = [
    `${counted(objects.length, "object")} in ${counted(namespaces, "namespace")}`,
    `${number(count((row) => row.last?.[0] === "Active"))} running`,
  ];
  for (const [state, word] of [["GoingOut", "going out"], ["Retrying", "retrying"], ["Waiting", "waiting"]]) {
    const some = count((row) => row.state === state);
    if (some) facts.push(`${number(some)} ${word}`);
  }
  const elsewhere = count((row) => row.needs, store.sorted) - needy;
  const more = elsewhere > 0 && [" · ", el("a", { href: `#/?state=${NEEDY}` }, `${needing(elsewhere)} elsewhere`)];
  return [el(`span.seal.${tone}`, {}, icon(shape)), el("div", {}, el("h1", {}, words), el("p", {}, facts.join(" · "), more))];
}
