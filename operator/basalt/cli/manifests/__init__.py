"""Reading manifests from files, and checking them without a cluster."""
