"""What differs between a Job, a marked message, an unmarked message, a call and a sweep.

Each has one `Target`, which says how its runs are launched, followed, recovered after a crash and stopped.
The rest of `core` asks a view for its target, and never which kind it is.
"""
