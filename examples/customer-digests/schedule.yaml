# Sends each customer a digest at 08:00 in their own zone, or when their own cron says.
# See docs/guides/per-customer.md.
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: digest
spec:
  at: "08:00"
  forEach:
    postgres:
      urlFrom: {name: app-db, key: url}
      query: select id, time_zone, digest_cron as cron, digest_changed_at as since from accounts where digest_on
    idField: accountId
  queue:
    driver: bullmq
    name: mail
    task: Digest
    urlFrom: {name: redis, key: url}
    options:
      removeOnComplete: {count: 1000}
