{{- range $shard := include "basalt.shards" . | fromJsonArray }}
{{- $shardLabel := dict "basalt.dev/shard" $shard.name }}
{{- $selector := merge (include "basalt.selectorLabels" $ | fromYaml) $shardLabel }}
{{- $labels := merge (include "basalt.labels" $ | fromYaml) $shardLabel }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $shard.fullname }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # An old replica goes only once a new one is in sync and could lead.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $labels .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "basalt.fullname" . }}
      enableServiceLinks: false
      # A stopping leader finishes its calls in flight, writes their status and releases the Lease within this time.
      terminationGracePeriodSeconds: 35
      # The image names a numeric user. Naming none here lets OpenShift choose its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" "volumes" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --listen=:8080
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.clusterName }}
            - --cluster-name={{ . }}
            {{- end }}
            {{- range include "basalt.dutyFlags" . | fromJsonArray }}
            - {{ quote . }}
            {{- end }}
            {{- with .Values.identity.stsEndpoint }}
            - --sts-endpoint={{ . }}
            {{- end }}
            {{- with .Values.routineStatusRate }}
            - --routine-status-rate={{ . }}
            {{- end }}
            {{- if eq (toString .Values.stageHerds) "false" }}
            - --no-stage-herds
            {{- end }}
            {{- range .Values.namespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- with $shard.selector }}
            - {{ printf "--shard-selector=%s" . | quote }}
            {{- end }}
            {{- range .Values.allowedDestinations }}
            - {{ printf "--allow-destination=%s" . | quote }}
            {{- end }}
            {{- range .Values.clusterCIDRs }}
            - {{ printf "--cluster-cidr=%s" . | quote }}
            {{- end }}
          {{- range $field, $value := pick .Values "env" "volumeMounts" }}
          {{- if $value }}
          {{ $field }}: {{ toJson $value }}
          {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # /healthz stays true through an API outage, which a restart would not mend.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $shard.fullname }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  clusterIP: None
  # An unready replica's metrics are the ones that matter most.
  publishNotReadyAddresses: true
  selector: {{- toYaml $selector | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $shard.fullname }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
