// Adds job schedulers with real BullMQ, and prints the times at which its own code would fire each.
const [library, url, name, prefix] = process.argv.slice(2);
const { Queue, defaultRepeatStrategy } = require(library);
const { hostname, port, password } = new URL(url);
const { schedulers, defaultJobOptions, until } = JSON.parse(require("node:fs").readFileSync(0));

function times(repeat, first) {
  const found = [];
  for (let at = first; at && at <= until && found.length < (repeat.limit ?? Infinity); ) {
    found.push(at);
    at = repeat.every ? at + repeat.every : defaultRepeatStrategy(at, repeat);
  }
  return found;
}

async function main() {
  const connection = { host: hostname, port: Number(port), password };
  const queue = new Queue(name, { connection, prefix, defaultJobOptions });
  const result = {};
  for (const [id, { repeat, legacy, quiet, ...job }] of Object.entries(schedulers)) {
    if (legacy) await queue.add(id, job.data, { ...job.opts, repeat: { ...repeat, key: id } });
    else await queue.upsertJobScheduler(id, repeat, job);
    if (!quiet) result[id] = times(repeat, (await queue.getJobScheduler(id)).next);
  }
  console.log(JSON.stringify(result));
  await queue.close();
}

main();
