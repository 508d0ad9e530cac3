"""What `basalt.egress` needs from the cluster: its address ranges, and Secrets."""
