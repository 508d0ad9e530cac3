# A Schedule that must stop during an incident. The pause is an annotation, so it needs no commit, and
# a GitOps sync leaves it in place:
#   kubectl annotate --field-manager=by-hand schedule payouts basalt/paused="the bank's API is down"
# To resume, remove it. The slots that passed meanwhile are not run.
#   kubectl annotate --field-manager=by-hand schedule payouts basalt/paused-
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: payouts
spec:
  every: 5m
  queue:
    name: payouts
    urlFrom: {name: redis, key: url}
    options: {maxLength: 100000}
