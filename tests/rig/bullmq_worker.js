// A BullMQ worker that records each attempt, or one call of a Queue method. See workers.py.
const fs = require("node:fs");
const [library, url, name, prefix, method, ...rest] = process.argv.slice(2);
const [file] = rest;
const { Queue, Worker } = require(library);
const { hostname, port } = new URL(url);
const options = { connection: { host: hostname, port: Number(port) }, prefix };

// A dead worker's job is handed out again after a second or two, not after a minute.
const stalling = { lockDuration: 2000, stalledInterval: 500 };

async function handle(job) {
  const attempt = { id: job.id, name: job.name, data: job.data, attemptsMade: job.attemptsMade, at: Date.now() };
  fs.appendFileSync(file, JSON.stringify(attempt) + "\n");
  if (job.data.hangs && job.attemptsStarted === 1) await new Promise(() => {});
  if (job.attemptsMade < (job.data.failures ?? 0)) throw new TypeError("asked to fail: s3cr3tmarker");
}

async function main() {
  if (method === "work") {
    // An idle worker looks again only after ten minutes, so a job that it takes sooner has woken it.
    await new Worker(name, handle, { ...options, drainDelay: 600, ...stalling }).waitUntilReady();
    fs.writeFileSync(file + ".ready", "");
  } else {
    const queue = new Queue(name, options);
    console.log(JSON.stringify((await queue[method](...rest)) ?? null));
    await queue.close();
  }
}

main();
