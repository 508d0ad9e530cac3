"""Returning CronJobs to their controller, from what the cluster holds and with no operator's help."""
