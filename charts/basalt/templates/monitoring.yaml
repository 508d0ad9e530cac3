{{- $fullname := include "basalt.fullname" . }}
{{- $labels := include "basalt.labels" . | fromYaml }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $fullname }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) $labels .labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "basalt.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .interval | quote }}
      # The rules select by these two labels and by the namespace.
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ quote $fullname }}}
        - {action: replace, targetLabel: shard, sourceLabels: [__meta_kubernetes_service_label_basalt_dev_shard]}
{{- end }}
{{- end }}
{{- with .Values.monitoring.rules }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $fullname }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) $labels .labels | toYaml | nindent 4 }}
spec:
  groups:
    {{- range include "basalt.shards" $ | fromJsonArray }}
    {{- $scope := printf "job=%q, namespace=%q, shard=%q" $fullname $.Release.Namespace .name }}
    {{- $file := $.Files.Get "monitoring/rules.yaml" | replace `job="basalt"` $scope | fromYaml }}
    - name: {{ .fullname }}
      rules: {{- (first $file.groups).rules | toYaml | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.fleetRules }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $fullname }}-fleet
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) $labels .labels | toYaml | nindent 4 }}
spec: {{- $.Files.Get "monitoring/fleet-rules.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $fullname }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) $labels .labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  basalt.json: {{ $.Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
