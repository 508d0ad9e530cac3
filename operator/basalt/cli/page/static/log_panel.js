// The end of a run's log. It is fetched once, or again and again while the run is going.

import { el, fill } from "./dom.js";
import { ask, now } from "./store.js";
import { sentence } from "./words.js";

const ESCAPES = /\x1b\[[0-9;?]*[A-Za-z]/g;
const REFRESH = 2;

export function logPanel(key) {
  const text = el("pre", { tabindex: 0, role: "region", "aria-label": "Log" });
  const [head, why] = [el("div.title"), el("p.faint")];
  const node = el("div.log", {}, head, why, text);
  let [run, shown, container, wanted, askedAt, pending] = [null, "", "", "", 0, 0];

  function draw(log) {
    shown = container;
    const choose = (event) => ((container = event.target.value), show(run));
    const options = log.containers?.map((name) => el("option", { selected: name === log.container && "" }, name));
    const picker = options?.length > 1 && el("select", { "aria-label": "Container", onchange: choose, "data-focus": "container" }, options);
    fill(head, el("h2", {}, "Log"), log.pod && el("span.faint", {}, `${log.pod} · ${log.container}`), picker);
    const remark = log.cut ? "This is only the end. The command basalt logs prints all of it." : log.text === "" && "The log is empty.";
    fill(why, log.why ? `There is no log to show. ${sentence(log.why)}` : (log.note ?? remark));
    const atTheEnd = text.scrollHeight - text.scrollTop - text.clientHeight < 30;
    fill(text, (log.text ?? "").replace(ESCAPES, ""));
    if (atTheEnd) text.scrollTop = text.scrollHeight;
  }

  async function show(next) {
    node.hidden = !next;
    if (next?.id !== run?.id) {
      container = "";
      draw({ note: "Loading…" });
    }
    run = next;
    if (!run) return void (wanted = "");
    const request = `${run.id} ${run.state} ${container}`;
    if (request === wanted && (run.outcome || pending || now() < askedAt + REFRESH)) return;
    [wanted, askedAt] = [request, now()];
    pending++;
    const log = await ask("log", { key, run: run.runId ?? run.scheduledAt, container }).catch(() => null);
    pending--;
    if (request !== wanted) return;
    // A Pod may be pruned while its log is being read.
    if (log?.why && text.firstChild && shown === container) fill(why, `This is what was last read. ${sentence(log.why)}`);
    else if (log) draw(log);
    else if (!text.firstChild) draw({ why: "the command basalt ui did not answer" });
    if (!log || log.passing) wanted = "";
  }

  return { node, show };
}
