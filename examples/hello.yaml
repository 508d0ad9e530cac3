# A first Schedule: one Job a minute. To run it at once:
#   kubectl annotate --field-manager=by-hand schedule hello basalt/run-now=true
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: hello
spec:
  every: minute
  jobTemplate:
    spec:
      template:
        metadata:
          annotations:
            basalt/sandbox-exec: "true"  # `basalt sandbox` runs the command on your machine
        spec:
          containers:
            - name: hello
              image: busybox:1.37
              command: [sh, -c, 'echo "Hello from the slot $BASALT_SCHEDULED_AT"']
