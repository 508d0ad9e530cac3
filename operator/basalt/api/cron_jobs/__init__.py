"""The parts of a spec that refer to a CronJob."""
