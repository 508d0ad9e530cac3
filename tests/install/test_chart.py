"""What the chart renders, and the files that are made from it."""

import shutil
import subprocess
import sys

import pytest

from basalt.cluster.resources import (
    LABEL_PERMISSIONS,
    LEASE_PERMISSIONS,
    OWN_LABEL_PERMISSIONS,
    PERMISSIONS,
    RANGE_PERMISSIONS,
    UNSERVED_HOME_PERMISSIONS,
)
from basalt.sandbox.programs import program
from rig.chart import CHART, ROOT, helm, of_kind, render
from rig.deployment import container

SHARDS = [
    {"name": "billing", "selector": "team in (a, b)"},
    {"name": "rest", "selector": "team notin (a, b)"},
]


@pytest.fixture(scope="module")
def default():
    return render()


@pytest.fixture(scope="module")
def scoped():
    return render(
        namespaces=["shop", "2027"],
        shards=SHARDS,
        allowedDestinations=["*.corp.example", "fd00::/8"],
        clusterCIDRs=["11.0.0.0/16"],
        clusterName="eu-west",
        aggregatedRoles={"enabled": False},
        networkPolicy={"enabled": True},
    )


def granted(objects):
    """By namespace, everything that the roles bound to the operator allow."""
    roles = {
        (role["metadata"].get("namespace"), role["metadata"]["name"]): role["rules"]
        for role in of_kind(objects, "Role", "ClusterRole")
    }
    found = {}
    for binding in of_kind(objects, "RoleBinding", "ClusterRoleBinding"):
        namespace = binding["metadata"].get("namespace")
        found.setdefault(namespace, set()).update(
            (group, resource, verb)
            for rule in roles[namespace, binding["roleRef"]["name"]]
            for group in rule["apiGroups"]
            for resource in rule["resources"]
            for verb in rule["verbs"]
        )
    return found


def needed(permissions):
    return {(each.group, each.plural, verb) for each, verbs in permissions.items() for verb in verbs}


def test_the_roles_grant_exactly_what_the_operator_needs(default, scoped):
    work, lease = needed(PERMISSIONS), needed(LEASE_PERMISSIONS)
    everywhere = work | needed(RANGE_PERMISSIONS) | needed(LABEL_PERMISSIONS)
    at_home = lease | needed(UNSERVED_HOME_PERMISSIONS)
    in_each = work | needed(OWN_LABEL_PERMISSIONS)
    assert granted(default) == {None: everywhere, "basalt-system": lease}
    assert granted(scoped) == {"shop": in_each, "2027": in_each, "basalt-system": at_home}


def test_a_namespace_scoped_release_has_no_cluster_role_and_no_flow_schema(default, scoped):
    assert of_kind(default, "FlowSchema")
    assert not of_kind(scoped, "ClusterRole", "ClusterRoleBinding", "FlowSchema")


def test_each_shard_has_its_own_replicas_service_and_budget(scoped):
    deployments = of_kind(scoped, "Deployment")
    assert [container(each)["args"][3:] for each in deployments] == [
        [
            "--cluster-name=eu-west",
            "--namespace=shop",
            "--namespace=2027",
            f"--shard-selector={shard['selector']}",
            "--allow-destination=*.corp.example",
            "--allow-destination=fd00::/8",
            "--cluster-cidr=11.0.0.0/16",
        ]
        for shard in SHARDS
    ]
    selectors = [each["spec"]["selector"]["matchLabels"] for each in deployments]
    assert [each["basalt.dev/shard"] for each in selectors] == ["billing", "rest"]
    assert [each["spec"]["selector"] for each in of_kind(scoped, "Service")] == selectors
    budgets = of_kind(scoped, "PodDisruptionBudget")
    assert [each["spec"]["selector"]["matchLabels"] for each in budgets] == selectors


def test_the_network_policy_closes_ingress_and_leaves_egress_open(scoped):
    [policy] = of_kind(scoped, "NetworkPolicy")
    assert "Ingress" in policy["spec"]["policyTypes"] and "ingress" not in policy["spec"]
    assert policy["spec"]["egress"] == [{}]


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"namespace": ["shop"]}, "namespace"),
        ({"allowedDestinations": ["redis://cache:6379"]}, "allowedDestinations"),
        ({"clusterCIDRs": ["pods"]}, "clusterCIDRs"),
        ({"clusterName": "eu west"}, "clusterName"),
        ({"shards": [{"name": "all"}]}, "selector"),
        ({"shards": [SHARDS[0], SHARDS[0]]}, "two are named billing"),
    ],
)
def test_a_mistaken_value_is_refused_by_name(values, named):
    done = helm("template", CHART, values=values, check=False)
    assert done.returncode and named in done.stderr


def test_the_chart_passes_helm_lint():
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART).stdout


def test_manifests_and_crd_templates_are_up_to_date():
    done = subprocess.run([sys.executable, ROOT / "scripts/manifests", "--check"], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_a_kustomize_overlay_moves_everything_to_its_namespace(tmp_path):
    shutil.copytree(ROOT / "manifests", tmp_path / "base")
    (tmp_path / "kustomization.yaml").write_text("{namespace: elsewhere, resources: [base]}")
    rendered = subprocess.check_output([program("kubectl"), "kustomize", tmp_path], text=True)
    assert "namespace: elsewhere" in rendered and "basalt-system" not in rendered


def test_the_workflows_pass_actionlint():
    workflows = list((ROOT / ".github/workflows").glob("*.yaml"))
    done = subprocess.run([program("actionlint"), *workflows], capture_output=True, text=True)
    assert workflows and done.returncode == 0, done.stdout + done.stderr
