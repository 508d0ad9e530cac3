// The address holds the view, the filters and the chosen run, so that reloading and going back lose nothing.
// An object's address keeps the filters too, and in `from` the list that it was opened from.

const FILTERS = ["namespace", "q", "state"];
const OF_A_LIST = [...FILTERS, "at"];

export const path = () => location.hash.replace(/^#\/?/, "").split("?")[0];
export const query = () => new URLSearchParams(location.hash.split("?")[1]);
export const chosen = (name) => query().get(name) ?? "";

/** An address with those of the present values that are `kept`, and with `changes`. An empty value is left out. */
function address(to, kept, changes = {}) {
  const values = { ...Object.fromEntries([...query()].filter(([name]) => kept.includes(name))), ...changes };
  const text = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return `#/${to}${text && `?${text}`}`;
}

const list = () => (path() === "day" || chosen("from") === "day" ? "day" : "");

export const changed = (changes) => address(path(), [...query().keys()], changes);
export const toList = (name) => address(name, FILTERS);
export const back = () => address(list(), OF_A_LIST);
export const toObject = (key, run) => address(key, OF_A_LIST, { from: list(), run: run?.id, slot: run?.slot });
