"""The alerts of a fleet under promtool, as the chart renders them. Samples are a minute apart."""

import subprocess

import yaml

from basalt.sandbox.programs import program
from rig import chart

NOBODY, TWO = (f'{{alertname="Basalt{name}OnDuty",fleet="shop"}}' for name in ("Nobody", "Two"))


def cluster(name, *replicas, fleet="shop"):
    labels = f'fleet="{fleet}",cluster_name="{name}"'
    return {f'basalt_on_duty{{{labels},pod="{index}"}}': values for index, values in enumerate(replicas)}


ON, OFF = "1x30", "0x30"
CASES = {
    "a switch raises nothing, though one scrape sees both and the next sees neither": (
        cluster("east", "1x5 0x25", "1x5 0x25") | cluster("west", "0x4 1 0 1x25", "0x4 1 0 1x25"),
        {minute: [] for minute in range(12)},
    ),
    "an until with no from elsewhere": (
        cluster("east", "1x4 0x25") | cluster("west", OFF),
        {6: [], 8: [NOBODY]},
    ),
    "the cluster on duty is gone, and another fleet does not hide it": (
        cluster("east", "1x4 stale") | cluster("west", OFF) | cluster("north", ON, fleet="bank"),
        {6: [], 8: [NOBODY]},
    ),
    "a shard of the new cluster has not got its from": (
        cluster("east", OFF) | cluster("west", ON, OFF),
        {3: [NOBODY]},
    ),
    "a replica of the old cluster has not got its until": (
        cluster("east", OFF, ON) | cluster("west", ON, ON),
        {1: [], 3: [TWO]},
    ),
}


def test_a_fleet_with_no_cluster_on_duty_or_with_two_is_told(tmp_path):
    (rule,) = chart.of_kind(chart.render(monitoring={"fleetRules": {"enabled": True}}), "PrometheusRule")
    firing = 'count without (alertstate, severity) (ALERTS{alertstate="firing"})'
    tests = [
        {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": key, "values": values} for key, values in inputs.items()],
            "promql_expr_test": [
                {
                    "expr": firing,
                    "eval_time": f"{at}m",
                    "exp_samples": [{"labels": e, "value": 1} for e in alerts],
                }
                for at, alerts in expected.items()
            ],
        }
        for name, (inputs, expected) in CASES.items()
    ]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rule["spec"]))
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": tests}))
    command = [program("promtool"), "test", "rules", tmp_path / "cases.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
