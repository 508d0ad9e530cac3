"""Reading one Secret by name, for `egress`."""

from base64 import b64decode

from basalt.api.reasons import Problem, Reason
from basalt.cluster.client import Api, ApiError
from basalt.cluster.resources import SECRETS
from basalt.egress import Refusal


async def read_secret(api: Api, namespace: str, name: str) -> dict[str, bytes] | None:
    try:
        secret = await api.get(SECRETS.path(namespace, name))
    except ApiError as error:
        reason = Reason.SECRET_UNUSABLE if error.status == 403 else Reason.BACKEND_UNAVAILABLE
        raise Refusal(Problem(reason, f"cannot read Secret {name}: {error}")) from None
    return (
        None if secret is None else {key: b64decode(value) for key, value in secret.get("data", {}).items()}
    )
