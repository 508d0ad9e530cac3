{{- if and .Values.flowSchema.enabled (not .Values.namespaces) }}
# Keeps Lease renewals out of the queue that launches fill, so that a saturated server does not unseat the leader.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "basalt.sharedName" . }}-leader-election
  labels: {{- include "basalt.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "basalt.fullname" . }}, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          # The account may use Leases in its own namespace only, and kustomize could not rewrite a name here.
          namespaces: ["*"]
{{- end }}
