"""The log, the metrics and the health checks."""
