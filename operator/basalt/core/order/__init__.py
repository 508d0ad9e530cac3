"""`after`: who follows whom, what an upstream records, and when a follower's run is due and may start."""
