# A Prometheus rule file for replicas that are scraped as one job named basalt. The chart narrows that
# selector to each shard of a release.
#
# Only the leader reports on objects. Their alerts drop the replica's labels and keep firing for a while, so
# that a failover neither ends nor repeats one.
groups:
  - name: basalt
    rules:
      - alert: BasaltOperatorAbsent
        expr: absent(basalt_leader{job="basalt"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of Basalt answers.
          description: Nothing may be running, and no other alert of Basalt's can fire. Check its Pods.

      - alert: BasaltNoLeader
        expr: max by (namespace, shard) (basalt_leader{job="basalt"} * basalt_in_sync{job="basalt"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Basalt leads with a current view of the cluster.
          description: No run is launched. A replica's /readyz and log say why.

      - alert: BasaltRunOverdue
        expr: |
          max by (namespace, shard, kind, object_namespace, name) (
            time() - basalt_object_waiting_since_timestamp_seconds{job="basalt"} > 15 * 60
            or time() - basalt_object_next_run_timestamp_seconds{job="basalt"} > 5 * 60
          )
        for: 1m
        keep_firing_for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} has a run that has not started."
          description: See status.waiting and status.active for the reason.

      - alert: BasaltSlotLate
        expr: max by (namespace, shard, kind, object_namespace, name) (basalt_object_late_slots{job="basalt"})
        keep_firing_for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} has a slot that has passed its finishWithin."
          description: Its Ready condition says what holds the slot up.

      - alert: BasaltSelfPaused
        expr: |
          max by (namespace, shard, kind, object_namespace, name) (basalt_object_self_paused{job="basalt"})
          unless on (kind, object_namespace, name) basalt_object_suspended{job="basalt"}
        keep_firing_for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} has paused itself after too many failures."
          description: It runs no slot. Put the failure right, and then run basalt retry or basalt resume.

      # From status and not from a counter, whose first value after an outage no increase() would show.
      - alert: BasaltSlotsMissed
        expr: |
          min by (namespace, shard, kind, object_namespace, name, outcome, reason) (
            time() - basalt_object_last_problem_timestamp_seconds{job="basalt", outcome=~"Missed|Unknown"} < 60 * 60
          )
          unless on (kind, object_namespace, name) basalt_object_suspended{job="basalt"}
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} had a run end as {{ $labels.outcome }}: {{ $labels.reason }}."
          description: See status.recentProblems. basalt backfill runs the slots again.

      - alert: BasaltRunsSkipped
        expr: |
          max by (namespace, shard, kind, object_namespace, name) (basalt_object_consecutive_skips{job="basalt"}) >= 2
          unless on (kind, object_namespace, name) basalt_object_suspended{job="basalt"}
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} keeps skipping slots."
          description: An earlier run is still going. See status.active.

      - alert: BasaltRunFailing
        expr: |
          max by (namespace, shard, kind, object_namespace, name) (basalt_object_failing{job="basalt"}) == 1
          unless on (kind, object_namespace, name) basalt_object_suspended{job="basalt"}
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} did not succeed in its last run."
          description: See status.recentRuns for the reason.

      - alert: BasaltQueueNotConsumed
        expr: |
          max by (namespace, shard, kind, object_namespace, name) (basalt_object_not_consumed{job="basalt"})
          unless on (kind, object_namespace, name) basalt_object_suspended{job="basalt"}
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} feeds a queue that nobody consumes."
          description: A message has waited 15 minutes. Check the workers, and the queue's name.

      - alert: BasaltStalled
        expr: |
          max by (namespace, shard, kind, object_namespace, name) (basalt_object_stalled{job="basalt"}) == 1
          unless on (kind, object_namespace, name) basalt_object_suspended{job="basalt"}
        for: 3m
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} is stalled."
          description: It needs a person. Its Stalled condition says what to mend.

      # A new leader takes over a minute to find the CronJob again.
      - alert: BasaltCronJobUnserved
        expr: max by (namespace, shard, object_namespace, name) (basalt_cronjob_unserved{job="basalt"})
        for: 3m
        keep_firing_for: 3m
        labels: {severity: critical}
        annotations:
          summary: "CronJob {{ $labels.object_namespace }}/{{ $labels.name }} is handed over, and has no Schedule."
          description: It does not run. Restore its Schedule, or run basalt hand-back and revert the hand-over.

      - alert: BasaltInternalError
        expr: max by (namespace, shard, kind, object_namespace, name) (basalt_internal_error{job="basalt"}) == 1
        for: 3m
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Basalt fails on {{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }}."
          description: The object may not run, or its status may be out of date. The operator's log says why.

      - alert: BasaltWatchFailing
        expr: max by (namespace, shard, resource, served_namespace) (basalt_watch_failing{job="basalt"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Basalt cannot watch {{ $labels.resource }} in {{ or $labels.served_namespace \"any namespace\" }}."
          description: The objects that need them are halted. A replica's /readyz says why.

      - alert: BasaltOperatorsOverlap
        expr: max by (namespace, shard, served_namespace) (basalt_overlap{job="basalt"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Two operators serve {{ or $labels.served_namespace \"every namespace\" }}."
          description: Give each namespace to one release, or give the releases different shard selectors.
