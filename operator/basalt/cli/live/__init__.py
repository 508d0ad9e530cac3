"""What commands need to talk to a cluster. It is imported only when they do."""
