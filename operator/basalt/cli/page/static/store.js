// The rows of all objects, kept current by asking `basalt ui` for what has changed.

const POLL = 1500;
const POLL_WHILE_LOADING = 100;
const PATIENCE = 30000;

export const store = {
  /** loading, live, forbidden, missing or disconnected, as the server says; or stopped, if it says nothing. */
  phase: "loading",
  rows: new Map(),
  /** Worst first, then by name. */
  sorted: [],
  revision: 0,
  skew: 0,
};

export const now = () => Date.now() / 1000 + store.skew;

/** The reply, or null for something that does not exist. */
export async function ask(route, query = {}) {
  const response = await fetch(`api/${route}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function take({ rows = [], gone = [], now: serverTime, ...facts }) {
  Object.assign(store, { why: null, duty: null }, facts, { skew: serverTime - Date.now() / 1000, answeredAt: serverTime });
  for (const key of gone) store.rows.delete(key);
  for (const row of rows) {
    [row.kind, row.namespace, row.name] = row.key.split("/");
    row.order = `${row.namespace} ${row.name} ${row.kind}`;
    store.rows.set(row.key, row);
  }
  if (rows.length || gone.length) {
    // A row whose status merely lags keeps its place, or a busy cluster's rows would keep jumping.
    const rank = (row) => (row.state === "Lagging" ? row.rank + 1 : row.rank);
    store.sorted = [...store.rows.values()].sort((a, b) => rank(a) - rank(b) || (a.order < b.order ? -1 : 1));
  }
}

export async function follow(changed) {
  for (;;) {
    try {
      take(await ask("rows", { since: store.revision }));
    } catch {
      store.phase = "stopped";
    }
    changed();
    await new Promise((done) => setTimeout(done, store.phase === "loading" ? POLL_WHILE_LOADING : POLL));
  }
}
