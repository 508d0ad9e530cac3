// Which rows a search text finds. Label selectors are read by `basalt ui`, with the code that reads `-l`.

import { ask } from "./store.js";

const SELECTOR = /[=!<>(]/;
let last = { text: "", words: [], terms: [] };
let wanted = "";

function holds({ key, negated, values, range }, labels) {
  const value = Object.hasOwn(labels, key) ? labels[key] : null;
  if (value === null || !(values || range)) return (value !== null) !== negated;
  if (range) return /^\d+$/.test(value) && BigInt(range[0]) <= BigInt(value) && BigInt(value) < BigInt(range[1]);
  return values.includes(value) !== negated;
}

/** A word is found in the name, the state or the cause, or as the key of a label. */
function has(word, row) {
  row.text ??= `${row.key} ${row.state} ${row.cause ?? ""}`.toLowerCase();
  return row.text.includes(word.toLowerCase()) || Object.hasOwn(row.labels ?? {}, word);
}

/** Until a selector has been read, `pending` is true and the search before it stands. `read` is then called. */
export function search(text, read) {
  if (!SELECTOR.test(text)) last = { text, words: text.split(/[\s,]+/).filter(Boolean), terms: [] };
  else if (text !== last.text && text !== wanted) {
    const silence = { fault: "the command basalt ui did not answer" };
    ask("search", { text }).catch(() => silence).then((found) => {
      if (text !== wanted) return;
      last = { text, ...found };
      read();
    });
  }
  wanted = text;
  const { words, terms, fault } = last;
  const matches = (row) => !fault && words.every((word) => has(word, row)) && terms.every((term) => holds(term, row.labels ?? {}));
  return { matches, fault, pending: text !== last.text };
}
