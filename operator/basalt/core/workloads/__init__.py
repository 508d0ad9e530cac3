"""What the rules know of Jobs and Pods."""
