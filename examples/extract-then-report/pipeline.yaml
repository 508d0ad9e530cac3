# Builds a report as soon as both of its inputs are in, and mails it at 07:00 or as soon after as it is ready.
# To see it now:
#   kubectl annotate --field-manager=by-hand schedules extract fx-rates basalt/run-now=true
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: extract
spec:
  at: "01:00"
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              image: busybox:1.37
              command: [sh, -c, 'echo "extracting for $BASALT_SCHEDULED_AT"']
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: fx-rates
spec:
  at: "01:30"
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              image: busybox:1.37
              command: [sh, -c, 'echo "fetching rates for $BASALT_SCHEDULED_AT"']
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: report
spec:
  after: [extract, fx-rates]  # no time of its own
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              image: busybox:1.37
              command: [sh, -c, 'echo "reporting for $BASALT_SCHEDULED_AT"']
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: mail-report
spec:
  at: "07:00"
  after: [report]
  startingDeadline: 2h  # by 09:00 it is missed, with a reason that names the step at fault
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              image: busybox:1.37
              command: [sh, -c, 'echo "mailing the report for $BASALT_SCHEDULED_AT"']
