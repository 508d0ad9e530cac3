{{- if .Values.aggregatedRoles.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "basalt.sharedName" . }}-view
  labels:
    {{- include "basalt.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [basalt.dev]
    resources: [schedules, reconcilers, calendars, schedulegroups]
    verbs: [get, list, watch]
  - apiGroups: [basalt.dev]
    resources: [schedules/status, reconcilers/status, calendars/status, schedulegroups/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "basalt.sharedName" . }}-edit
  labels:
    {{- include "basalt.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  # Not status: it is the operator's record of which slots have run.
  - apiGroups: [basalt.dev]
    resources: [schedules, reconcilers, calendars, schedulegroups]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
