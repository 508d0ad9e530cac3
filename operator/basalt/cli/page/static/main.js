// Chooses the view by the address, and says honestly how current it is.

import { dayView } from "./day_view.js";
import { el, fill } from "./dom.js";
import { objectView } from "./object_view.js";
import { clock, command, icon, notice, number, sentence } from "./parts.js";
import { runsView } from "./runs_view.js";
import { follow, store } from "./store.js";

const LINKS = {
  loading: "Loading",
  live: "Live",
  unsure: "Unverified",
  leaderless: "No operator",
  forbidden: "Forbidden",
  missing: "Not installed",
};
const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const lists = { "": runsView(), day: dayView() };
/** The list that was last shown, so that going back finds the same place in it. */
const left = { hash: "#/", scroll: 0, view: null };
let current = { path: null, view: null };

/** What to show in place of any view, if there is nothing to make one of. */
function obstacle() {
  const { phase, why, about } = store;
  if (phase === "loading") return notice("Reading the cluster…", store.read ? `${number(store.read)} objects so far.` : "");
  if (phase === "missing") return notice("Basalt is not installed", sentence(why));
  if (phase === "forbidden") {
    const advice = "Ask for permission to list and watch Schedules, or name a namespace that you may read.";
    return notice("You may not see these objects", sentence(why), advice, command("basalt ui -n NAMESPACE"));
  }
  if (store.rows.size) return null;
  if (phase !== "live") return notice("Nothing has been loaded", "The page keeps trying.");
  const where = about.namespace ? `Namespace ${about.namespace}` : "The cluster";
  const none = `${where} has no Schedule or Reconciler${about.selector ? ` with ${about.selector}` : ""}.`;
  return notice("Nothing is scheduled yet", `${none} One appears here as soon as it is applied.`, command("basalt import -A"));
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
    live && store.why && banner("warn", "Some objects are hidden.", sentence(store.why)),
    live && store.leading === false && store.rows.size > 0 &&
      banner("bad", "Nothing is being launched.", "No replica of the operator holds a Lease.", command(store.findOperator)),
    live && store.doubt && store.rows.size > 0 &&
      banner("warn", "What you see may be out of date.", `It cannot be told whether an operator is serving, as ${store.doubt}.`),
  ];
}

function drawFrame(path) {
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
  byId("to-runs").ariaCurrent = path === "" ? "page" : null;
  byId("to-day").ariaCurrent = path === "day" ? "page" : null;
}

function update() {
  const path = location.hash.replace(/^#\/?/, "").split("?")[0];
  drawFrame(path);
  const instead = obstacle();
  if (instead) {
    current = { path: null, view: null };
    return fill(main, instead);
  }
  const before = current;
  if (path !== before.path) {
    if (before.view?.list) Object.assign(left, { scroll: scrollY, view: before.view });
    current = { path, view: Object.hasOwn(lists, path) ? lists[path] : objectView(path, left.hash) };
    main.replaceChildren(current.view.node);
  }
  if (current.view.list) left.hash = location.hash || "#/";
  current.view.update();
  if (path === before.path || !before.view) return;
  const returning = current.view === left.view && !before.view.list;
  scrollTo(0, returning ? left.scroll : 0);
  current.view.list?.show();
  const row = returning && main.querySelector(`[data-focus="${CSS.escape(before.path)}"]`);
  (row || main).focus({ preventScroll: true });
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  const [typing, list] = [event.target.matches("input, select"), current.view?.list];
  if (event.key === "Escape" && current.view && !list) location.hash = left.hash;
  else if (!list || event.target.matches("select")) return;
  else if (event.key === "/" && !typing) main.querySelector("input").focus();
  else if ((event.key === "j" && !typing) || (event.key === "ArrowDown" && typing)) list.focus(0);
  else return;
  event.preventDefault();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", update);
update();
follow(update);
