"""What the chart renders for `identity`."""

from rig.chart import of_kind, render
from rig.deployment import container
from rig.identities import policy_of

STS = "https://sts.eu-west-1.amazonaws.com"


def rights_on_accounts(objects):
    return {
        (role["metadata"].get("namespace"), resource, verb)
        for role in of_kind(objects, "Role", "ClusterRole")
        for rule in role["rules"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
        if resource.startswith("serviceaccounts")
    }


def test_by_default_authors_are_checked_but_the_operator_gets_no_token():
    objects = render()
    assert rights_on_accounts(objects) == set()
    policy, binding = policy_of(objects)
    assert (
        "/status" not in str(policy["spec"]["matchConstraints"]) and "matchResources" not in binding["spec"]
    )


def test_each_served_namespace_gets_the_right_and_a_binding_of_its_own():
    objects = render(namespaces=["shop", "2027"], identity={"enabled": True, "stsEndpoint": STS})
    rights = ("serviceaccounts", "get"), ("serviceaccounts/token", "create")
    assert rights_on_accounts(objects) == {(name, *right) for name in ("shop", "2027") for right in rights}
    _, *bindings = policy_of(objects)
    for name, binding in zip(("shop", "2027"), bindings, strict=True):
        assert [*binding["spec"]["matchResources"]["namespaceSelector"]["matchLabels"].values()] == [name]
        assert binding["spec"]["paramRef"]["name"] == binding["metadata"]["name"]
    assert f"--sts-endpoint={STS}" in container(*of_kind(objects, "Deployment"))["args"]
