{{- $account := include "basalt.fullname" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "basalt.labels" . | nindent 4 }}
{{- $name := printf "%s-operator" (include "basalt.sharedName" .) }}
{{- $kind := empty .Values.namespaces | ternary "ClusterRole" "Role" }}
{{- range $namespace := .Values.namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "basalt.labels" $ | nindent 4 }}
rules:
  - apiGroups: [basalt.dev]
    resources: [schedules, reconcilers, schedulegroups]
    verbs: [get, list, watch, patch]
  - apiGroups: [basalt.dev]
    resources: [calendars]
    verbs: [list, watch]
  - apiGroups: [basalt.dev]
    resources: [schedules/status, reconcilers/status, calendars/status, schedulegroups/status]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  # A ScheduleGroup's namespaceSelector reads their labels. A Role allows a get of its own namespace only.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [{{ empty $namespace | ternary "list" "get" }}]
  {{- if $.Values.identity.enabled }}
  # A ServiceAccount is read for the IAM role in its annotation.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
  {{- end }}
  {{- if not $namespace }}
  # These three tell the operator which addresses are the cluster's own.
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [services]
    resourceNames: [kubernetes]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "basalt.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $account }}-lease
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "basalt.labels" . | nindent 4 }}
rules:
  # A Lease's name is a hash of the namespaces and the shard selector, so the rule cannot name it.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update]
  {{- if and .Values.namespaces (not (has .Release.Namespace (toStrings .Values.namespaces))) }}
  # These two let it tell a ScheduleGroup here that this namespace is not served.
  - apiGroups: [basalt.dev]
    resources: [schedulegroups]
    verbs: [list]
  - apiGroups: [basalt.dev]
    resources: [schedulegroups/status]
    verbs: [patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $account }}-lease
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "basalt.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }}-lease}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote .Release.Namespace }}}
