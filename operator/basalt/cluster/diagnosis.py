"""What only Events can tell: why a Job has no Pod, or why a Pod's volume does not mount."""

from basalt.cluster.client import Api
from basalt.cluster.resources import EVENTS


async def latest_warning(api: Api, namespace: str, uid: str) -> str | None:
    events = await api.list(EVENTS.path(namespace), fieldSelector=f"involvedObject.uid={uid},type=Warning")
    latest = max(events, key=lambda event: int(event["metadata"]["resourceVersion"]), default=None)
    return f"{latest.get('reason')}: {latest.get('message')}" if latest else None
