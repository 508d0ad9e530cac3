# Dumps four databases every night, at most three at a time, and pages once however many of them fail.
# It needs a PersistentVolumeClaim named `backups` that several Pods can mount, and two Secrets:
#   kubectl create secret generic backup-server --from-literal=url=postgresql://backup:PASSWORD@postgres
#   kubectl create secret generic pager --from-literal=routing-key=ROUTING_KEY
apiVersion: basalt.dev/v1
kind: ScheduleGroup
metadata:
  name: backups
spec:
  selector:
    matchLabels: {tier: backup}
  maxActive: 3
  onFailure:
    http:
      url: https://events.pagerduty.com/v2/enqueue
      keyFrom: {name: pager, key: routing-key}
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: backup-orders
  labels: {tier: backup}
spec:
  at: "02:00"  # the same for all, as the group does the staggering
  timeout: 2h  # counts from the launch, and frees the place of a dump that hangs
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: dump
              image: postgres:17
              command: [sh, -c, 'pg_dump -Fc -f "/backups/orders-$BASALT_SCHEDULED_AT.dump" "$SERVER/orders"']
              env: [{name: SERVER, valueFrom: {secretKeyRef: {name: backup-server, key: url}}}]
              volumeMounts: [{name: backups, mountPath: /backups}]
          volumes: [{name: backups, persistentVolumeClaim: {claimName: backups}}]
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: backup-users
  labels: {tier: backup}
spec:
  at: "02:00"
  timeout: 2h
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: dump
              image: postgres:17
              command: [sh, -c, 'pg_dump -Fc -f "/backups/users-$BASALT_SCHEDULED_AT.dump" "$SERVER/users"']
              env: [{name: SERVER, valueFrom: {secretKeyRef: {name: backup-server, key: url}}}]
              volumeMounts: [{name: backups, mountPath: /backups}]
          volumes: [{name: backups, persistentVolumeClaim: {claimName: backups}}]
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: backup-billing
  labels: {tier: backup}
spec:
  at: "02:00"
  timeout: 2h
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: dump
              image: postgres:17
              command: [sh, -c, 'pg_dump -Fc -f "/backups/billing-$BASALT_SCHEDULED_AT.dump" "$SERVER/billing"']
              env: [{name: SERVER, valueFrom: {secretKeyRef: {name: backup-server, key: url}}}]
              volumeMounts: [{name: backups, mountPath: /backups}]
          volumes: [{name: backups, persistentVolumeClaim: {claimName: backups}}]
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: backup-catalog
  labels: {tier: backup}
spec:
  at: "02:00"
  timeout: 2h
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: dump
              image: postgres:17
              command: [sh, -c, 'pg_dump -Fc -f "/backups/catalog-$BASALT_SCHEDULED_AT.dump" "$SERVER/catalog"']
              env: [{name: SERVER, valueFrom: {secretKeyRef: {name: backup-server, key: url}}}]
              volumeMounts: [{name: backups, mountPath: /backups}]
          volumes: [{name: backups, persistentVolumeClaim: {claimName: backups}}]
