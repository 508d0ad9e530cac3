"""Users with roles of their own, on the real API server."""

import ssl

from basalt.sandbox.client import ApiError, Client
from rig import chart
from rig.schedules import until


def bind(cluster, namespace, account, kind, role):
    """Make an account that has the role, and give its user name."""
    cluster.create(f"/api/v1/namespaces/{namespace}/serviceaccounts", {"metadata": {"name": account}})
    binding = {
        "metadata": {"name": account},
        "roleRef": {"apiGroup": chart.RBAC, "kind": kind, "name": role},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
    }
    cluster.create(f"/apis/{chart.RBAC}/v1/namespaces/{namespace}/rolebindings", binding)
    return f"system:serviceaccount:{namespace}:{account}"


def author(cluster, namespace, name, *groups):
    """A client that may do anything with the resources of these groups."""
    role = {"metadata": {"name": name}, "rules": [{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]}
    cluster.create(f"/apis/{chart.RBAC}/v1/namespaces/{namespace}/roles", role)
    user = bind(cluster, namespace, name, "Role", name)
    until(lambda: chart.may(cluster, user, "create", "basalt.dev", "schedules", namespace))
    tls = ssl.create_default_context(cadata=chart.certificate_authority(cluster))
    return Client(cluster.server, tls, f"Bearer {chart.token(cluster, namespace, name)}")


def refusal(request, *arguments, **query):
    try:
        request(*arguments, **query)
    except ApiError as error:
        return str(error)
    return ""
