"""What a leader has learnt of a Job and its Pods, beyond what they show. All of it is safe to lose."""

from dataclasses import dataclass


@dataclass(slots=True)
class JobProgress:
    next_look: float
    """When Events may next be searched for what keeps its Pods from starting."""
    interval: float
    started: bool = False
    lost_at: float | None = None
    """When the Job was found to be gone."""
