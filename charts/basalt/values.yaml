image:
  # No image is published: build one, and name it here. See docs/admin/install.md.
  repository: basalt
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

# Per shard. One leads, and the others stand by with a warm cache.
replicas: 2

# Names this cluster in every notice, so that two clusters never share an incident. See docs/reference/hooks.md.
clusterName: ""

# For a fleet: several clusters that have the same objects, of which one serves each slot. It needs clusterName.
# See docs/admin/two-regions.md.
duty:
  # The same in each cluster.
  fleet: ""
  # This cluster serves the slots at or after this instant, such as "2027-03-01T10:00:00Z". Without it, it stands by.
  from: ""
  # It serves only the slots before this instant.
  until: ""

# The namespaces to serve, which must exist. Empty means all. With a list, the operator gets a Role in each
# and no ClusterRole.
namespaces: []

# Splits the objects by label between sets of replicas, each with its own Lease. Every object must match exactly
# one selector, so let the last shard take the rest:
#   - {name: billing, selector: "team=billing"}
#   - {name: rest, selector: "team!=billing"}
shards: []

# Private addresses that every namespace's queues, calls and finders may reach, as host patterns or CIDRs:
# ["redis.shared.svc", "*.corp.example", "10.20.0.0/16"]. Public addresses and the Services of an object's own
# namespace are always open.
allowedDestinations: []

# Service and Pod ranges to treat as private, beside those that the operator learns from the cluster. Only ranges
# of public addresses need listing. See docs/admin/security.md.
clusterCIDRs: []

identity:
  # Let the operator ask for tokens of the ServiceAccounts that objects name in `identity`, in every namespace
  # that it serves. It does so only while admissionPolicy is in force. See docs/guides/identity.md.
  enabled: false
  # Where tokens are exchanged for IAM roles. The default is STS in the region of each queue or database.
  stsEndpoint: ""

# Status writes a second for successful runs on Redis, for each shard. Failures, edits and requests are not
# limited. The default is 20. See docs/admin/tenants.md.
routineStatusRate: null

# Create the Jobs of a herd ahead of their slot, with their Pods gated. With false, only a Schedule that has
# stageAhead is staged. See docs/reference/jobs.md.
stageHerds: true

# debug, info, warning or error.
logLevel: info

# 10,000 Schedules need about 200 MiB. There is no CPU limit, as throttling would make launches late.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

# The next four are cluster-scoped, so installing them takes a cluster admin.
crds:
  # Install and upgrade the CRDs. An uninstall leaves them. Only one release in a cluster may own them.
  enabled: true
admissionPolicy:
  # Admit a new or changed spec only from an author who may create Jobs in its namespace, and tokens for any
  # ServiceAccount in its `identity`. Let nobody sign a request with another's name.
  enabled: true
aggregatedRoles:
  # Let the built-in role view read Basalt's kinds, and edit and admin write them.
  enabled: true
flowSchema:
  # Give Lease requests the API server's leader-election priority. Only when all namespaces are served.
  enabled: true

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach /metrics. Empty means none; the kubelet's probes need no rule.
  metricsFrom: []
  # NetworkPolicy egress rules. Empty leaves egress open. A list must cover DNS and the API server too.
  egress: []

# The first three need the Prometheus Operator's CRDs. `labels` are what your Prometheus or Grafana selects by.
monitoring:
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  rules:
    enabled: false
    labels: {}
  # The alerts for a fleet with no cluster on duty, or with two. Enable them only where Prometheus has every
  # cluster's metrics.
  fleetRules:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels: {}

# These go to the Pods as they are.
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# For example, to mount a private CA and name it in SSL_CERT_FILE.
env: []
volumes: []
volumeMounts: []
