# A Job that always fails, to show where a failure goes: status, an Event, and here the stream `alerts`.
#   kubectl annotate --field-manager=by-hand schedule failing-job basalt/run-now=true
#   kubectl describe schedule failing-job
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: failing-job
spec:
  every: hour
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          annotations:
            basalt/sandbox-exec: "true"  # `basalt sandbox` runs the command on your machine
        spec:
          containers:
            - name: report
              image: busybox:1.37
              command: [sh, -c, 'echo "The report has no rows" >&2; exit 3']
  onFailure:
    queue:
      name: alerts
      urlFrom: {name: redis, key: url}
