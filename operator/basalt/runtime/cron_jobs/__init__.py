"""The requests and the reports that concern CronJobs."""
