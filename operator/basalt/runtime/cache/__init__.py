"""What a replica remembers of the cluster."""
