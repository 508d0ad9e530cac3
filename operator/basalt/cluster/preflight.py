"""Naming what an installation lacks, before it shows as a failed run."""

from collections.abc import Sequence

from basalt.api.names import Kind
from basalt.cluster.client import Api
from basalt.cluster.resources import CUSTOM, KINDS, LEASE_PERMISSIONS, PERMISSIONS, Resource

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


def no_crd(resource: Resource) -> str:
    return f"the CRD {resource} is not installed; apply crds/, or install the chart"


async def missing_crds(api: Api) -> set[Resource]:
    served = await api.get(KINDS[Kind.SCHEDULE].root) or {"resources": []}
    plurals = {resource["name"] for resource in served["resources"]}
    return {resource for resource in CUSTOM if resource.plural not in plurals}


async def _lacks(api: Api, namespace: str | None, resource: Resource, verbs: Sequence[str]) -> str | None:
    plural, _, part = resource.plural.partition("/")
    attributes = {"group": resource.group, "resource": plural, "subresource": part, "namespace": namespace}
    refused = []
    for verb in verbs:
        review = await api.request(
            "POST", _REVIEWS, {"spec": {"resourceAttributes": {**attributes, "verb": verb}}}
        )
        if not review["status"]["allowed"]:
            refused.append(verb)
    where = f"in namespace {namespace}" if namespace else "in all namespaces"
    return f"missing permission to {', '.join(refused)} {resource} {where}" if refused else None


async def missing_permissions(api: Api, namespaces: Sequence[str], lease_namespace: str) -> list[str]:
    served: Sequence[str | None] = namespaces or (None,)
    scopes = [
        *((namespace, PERMISSIONS) for namespace in served),
        (lease_namespace, LEASE_PERMISSIONS),
    ]
    # One at a time, since in a rolling update the old leader is handing over at this very moment.
    missing = [await _lacks(api, namespace, *need) for namespace, needed in scopes for need in needed.items()]
    return [message for message in missing if message]
