"""CronJobs: importing them, pairing each with its Schedule, and handing them back."""
