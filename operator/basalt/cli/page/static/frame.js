// What surrounds every view: the header, and the banners that say honestly how current the view is.

import { toList } from "./address.js";
import { el, fill } from "./dom.js";
import { command, icon, notice } from "./parts.js";
import { store } from "./store.js";
import { clock, local, number, sentence } from "./words.js";

const LINKS = {
  loading: "Loading",
  live: "Live",
  unsure: "Unverified",
  leaderless: "No operator",
  forbidden: "Forbidden",
  missing: "Not installed",
};
const byId = (id) => document.getElementById(id);

/** What to show in place of any view, if there is nothing to make one of. */
export function obstacle() {
  const { phase, why, about } = store;
  if (phase === "loading") return notice("Reading the cluster…", store.read ? `${number(store.read)} objects so far.` : "");
  if (phase === "missing") return notice("Basalt is not installed", sentence(why));
  if (phase === "forbidden") {
    const advice = "Ask for permission to list and watch Schedules, or name a namespace that you may read.";
    return notice("You may not see these objects", sentence(why), advice, command("basalt ui -n NAMESPACE"));
  }
  if (store.rows.size) return null;
  if (phase !== "live") return notice("Nothing has been loaded", "The page keeps trying.");
  if (about.namespace && store.namespaceExists === false) {
    return notice("No such namespace", `The cluster has no namespace ${about.namespace}. Check -n and --context.`);
  }
  const where = about.namespace ? `Namespace ${about.namespace}` : "The cluster";
  const none = `${where} has no Schedule or Reconciler${about.selector ? ` with ${about.selector}` : ""}.`;
  if (store.why) return notice("Nothing that you may see", sentence(store.why));
  if (about.selector) return notice("Nothing has those labels", none);
  if (store.namespaceExists === null) return notice("Nothing was found", none, "It cannot be told whether that namespace exists.");
  return notice("Nothing is scheduled yet", `${none} One appears here as soon as it is applied.`, command("basalt import -A"));
}

function dutyBanner({ headline, lines, onDuty, needsAPerson }) {
  const more = lines.length > 0 && el("ul", {}, lines.map((line) => el("li", {}, local(line))));
  const tone = needsAPerson ? "bad" : onDuty ? "calm" : "busy";
  return el(`div.banner.duty.${tone}`, {}, icon(onDuty ? "Active" : "Standby"), el("div", {}, el("b", {}, local(headline)), more));
}

function banners() {
  const banner = (tone, title, ...rest) => el(`div.banner.${tone}`, {}, icon("Warning"), el("div", {}, el("b", {}, title), " ", rest));
  const asOf = (at) => (store.rows.size ? ` What you see is as of ${clock(at)}.` : "");
  if (store.phase === "stopped") {
    return banner("warn", "Disconnected from basalt ui.", `If it has stopped, start it again and open the new address.${asOf(store.answeredAt)}`);
  }
  if (store.phase === "disconnected") {
    return banner("warn", "Disconnected from the cluster.", sentence(store.why) + asOf(store.heardAt));
  }
  const live = store.phase === "live";
  return [
    live && store.duty && dutyBanner(store.duty),
    live && store.why && banner("warn", "Some objects are hidden.", sentence(store.why)),
    live && store.leading === false && store.rows.size > 0 &&
      banner("bad", "Nothing is being launched.", "No replica of the operator holds a Lease.", command(store.findOperator)),
    live && store.doubt && store.rows.size > 0 &&
      banner("warn", "What you see may be out of date.", `It cannot be told whether an operator is serving, as ${store.doubt}.`),
  ];
}

export function drawFrame(path) {
  const { about, phase } = store;
  const needy = store.sorted.filter((row) => row.needs).length;
  const page = path === "day" ? "Coming day" : path.split("/")[2];
  document.title = `${needy ? `(${number(needy)}) ` : ""}${page ? `${page} · ` : ""}Basalt`;
  // A current view of the cluster is no current status, unless an operator is writing that.
  const link = phase !== "live" || store.leading ? phase : store.doubt ? "unsure" : "leaderless";
  document.body.dataset.phase = link;
  fill(byId("link"), LINKS[link] ?? "Disconnected");
  fill(byId("about"), about && [about.cluster, about.namespace ?? "all namespaces", about.selector].filter(Boolean).join(" · "));
  fill(byId("banners"), banners());
  for (const [id, name] of [["to-runs", ""], ["to-day", "day"]]) {
    Object.assign(byId(id), { href: toList(name), ariaCurrent: path === name ? "page" : null });
  }
}
