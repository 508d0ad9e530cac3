"""The chart's `duty` values and the operator's flags agree on what they take, and say what is wrong."""

import shutil

import pytest
from click.testing import CliRunner

from basalt.api.duty import Duty
from basalt.api.instant import instant
from basalt.cli.commands import operator
from rig import chart
from rig.deployment import container

FROM, UNTIL = "2027-03-01T11:00:00+01:00", "2027-03-01T10:00:01Z"


@pytest.fixture(scope="module")
def light_chart(tmp_path_factory):
    """Without the CRDs, which helm is slow to read."""
    folder = tmp_path_factory.mktemp("chart") / "basalt"
    return shutil.copytree(chart.CHART, folder, ignore=shutil.ignore_patterns("crds"))


def test_the_values_become_flags_that_the_operator_reads():
    values = {"clusterName": "eu-west", "duty": {"fleet": "shop", "from": FROM, "until": UNTIL}}
    (deployment,) = chart.of_kind(chart.render(**values), "Deployment")
    flags = dict(each.partition("=")[::2] for each in container(deployment)["args"])
    assert Duty.in_flags(flags) == Duty("shop", "eu-west", instant(FROM), instant(UNTIL))


@pytest.mark.parametrize(
    ("cluster", "duty", "words"),
    [
        ("a", {"fleet": "shop", "from": "tomorrow"}, "is no instant"),
        ("a", {"fleet": "shop", "from": "2027-03-01T10:00:00"}, "is no instant"),
        ("a", {"fleet": "shop", "from": FROM, "until": "2027-02-30T10:00:00Z"}, "is no instant"),
        ("a", {"fleet": "shop", "from": UNTIL, "until": FROM}, "is before"),
        ("a", {"from": FROM}, "the same in each cluster"),
        ("", {"fleet": "shop"}, "tells the clusters of a fleet apart"),
        ("a", {"fleet": "my shop"}, "fleet"),
    ],
)
def test_a_bad_duty_stops_helm_and_the_operator(light_chart, cluster, duty, words):
    values = {"clusterName": cluster, "duty": duty}
    refused = chart.helm("template", light_chart, "--kube-version=1.30.0", values=values, check=False)
    assert refused.returncode and words in refused.stderr
    flags = [f"--cluster-name={cluster}", *(f"--duty-{key}={value}" for key, value in duty.items())]
    stopped = CliRunner().invoke(operator.command, flags)
    assert stopped.exit_code == 2 and words in stopped.output
