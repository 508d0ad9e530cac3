// Gives BullMQ a job scheduler for each due customer. Arguments: URL SIZE ZONES, a JSON list of [zone, pattern].
const { Queue } = require("bullmq6");
const Redis = require("ioredis");

async function main(url, size, zones) {
  const queue = new Queue("work", { connection: new Redis(url, { maxRetriesPerRequest: null }) });
  const upsert = (n) => {
    const [tz, pattern] = zones[n % zones.length];
    return queue.upsertJobScheduler(`s${n}`, { pattern, tz }, { name: "Digest", data: { n } });
  };
  for (let first = 0; first < size; first += 100) {
    await Promise.all(Array.from({ length: Math.min(100, size - first) }, (_, index) => upsert(first + index)));
  }
  process.exit(0);
}

main(process.argv[2], Number(process.argv[3]), JSON.parse(process.argv[4]));
