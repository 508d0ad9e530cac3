"""Taking over from a CronJob, and handing back."""
