// Chooses the view by the address, and gives the keys their meaning.

import { back, path as pathNow } from "./address.js";
import { dayView } from "./day_view.js";
import { fill } from "./dom.js";
import { drawFrame, obstacle } from "./frame.js";
import { objectView } from "./object_view.js";
import { runsView } from "./runs_view.js";
import { follow } from "./store.js";

const main = document.querySelector("main");
const lists = { "": runsView(), day: dayView() };
/** The list that was last shown, so that going back finds the same place in it. */
const left = { scroll: 0, view: null };
let current = { path: null, view: null };

function update() {
  const path = pathNow();
  drawFrame(path);
  const instead = obstacle();
  if (instead) {
    current = { path: null, view: null };
    return fill(main, instead);
  }
  const before = current;
  if (path !== before.path) {
    if (before.view?.list) Object.assign(left, { scroll: scrollY, view: before.view });
    current = { path, view: Object.hasOwn(lists, path) ? lists[path] : objectView(path) };
    main.replaceChildren(current.view.node);
  }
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
  if (event.key === "Escape" && current.view && !list) location.hash = back();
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
