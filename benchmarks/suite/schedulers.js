// The peer: BullMQ job schedulers that are all due at one slot, and a worker, without which none is queued.
// Arguments: URL SIZE PATTERN CONCURRENCY FILE. FILE.ready marks the end of the set-up, and FILE gets each
// job's name and the time at which the worker had it. With an empty PATTERN there is only the worker.
// With Unix seconds for PATTERN, ordinary jobs wait in a paused queue, which is resumed at that time.
const fs = require("node:fs");
const { Queue, Worker } = require("bullmq6");
const Redis = require("ioredis");

const [url, size, pattern, concurrency, file] = process.argv.slice(2);
const connect = () => new Redis(url, { maxRetriesPerRequest: null });

async function main() {
  const queue = new Queue("work", { connection: connect() });
  const resumeAt = Number(pattern) * 1000;
  if (resumeAt) {
    await queue.pause();
    await queue.addBulk(Array.from({ length: Number(size) }, (_, n) => ({ name: `s${n}`, data: { n } })));
    setTimeout(() => queue.resume(), resumeAt - Date.now() + 1);
  }
  for (let first = 0; pattern && !resumeAt && first < size; first += 100) {
    const numbers = Array.from({ length: Math.min(100, size - first) }, (_, index) => first + index);
    await Promise.all(
      numbers.map((n) => queue.upsertJobScheduler(`s${n}`, { pattern, tz: "UTC" }, { name: `s${n}`, data: { n } })),
    );
  }
  const seen = [];
  const report = () => {
    fs.writeFileSync(`${file}.part`, JSON.stringify(seen));
    fs.renameSync(`${file}.part`, file);
  };
  const work = async (job) => {
    for (const { id } of job.data.tick?.items ?? [{ id: job.data.n }]) {
      if (seen.push([`s${id}`, Date.now() / 1000]) === Number(size)) setTimeout(report, 1000);
    }
  };
  await new Worker("work", work, { connection: connect(), concurrency: Number(concurrency) }).waitUntilReady();
  fs.writeFileSync(`${file}.ready`, "");
}

main();
