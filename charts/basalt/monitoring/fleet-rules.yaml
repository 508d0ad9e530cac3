# A Prometheus rule file for a server that has the metrics of every cluster in a fleet. One that sees only a
# standby would always find that nobody is on duty.
groups:
  - name: basalt-fleet
    rules:
      # A cluster counts only if all its replicas agree, as any of them may lead, and each shard has its own slots.
      - alert: BasaltNobodyOnDuty
        expr: max by (fleet) (min by (fleet, cluster_name) (basalt_on_duty)) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No cluster of the fleet {{ $labels.fleet }} is on duty."
          description: No slot is launched or counted. Set duty.from in one cluster. An instant in the past catches up.

      - alert: BasaltTwoOnDuty
        expr: sum by (fleet) (max by (fleet, cluster_name) (basalt_on_duty)) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} clusters of the fleet {{ $labels.fleet }} are on duty."
          description: Jobs and sweeps run in each of them. Set duty.until in all but one.
