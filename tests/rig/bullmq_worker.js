// A BullMQ worker that records each attempt, or one call of a Queue method. See workers.py.
const fs = require("node:fs");
const [library, url, name, prefix, method, ...rest] = process.argv.slice(2);
const [file] = rest;
const { Queue, Worker } = require(library);
const { hostname, port } = new URL(url);
const options = { connection: { host: hostname, port: Number(port) }, prefix };

async function handle(job) {
  const attempt = { id: job.id, name: job.name, data: job.data, attemptsMade: job.attemptsMade, at: Date.now() };
  fs.appendFileSync(file, JSON.stringify(attempt) + "\n");
  if (job.attemptsMade < (job.data.failures ?? 0)) throw new Error("asked to fail");
}

async function main() {
  if (method === "work") {
    // An idle worker looks again only after ten minutes, so a job that it takes sooner has woken it.
    await new Worker(name, handle, { ...options, drainDelay: 600 }).waitUntilReady();
    fs.writeFileSync(file + ".ready", "");
  } else {
    const queue = new Queue(name, options);
    console.log(JSON.stringify((await queue[method](...rest)) ?? null));
    await queue.close();
  }
}

main();
