{{- if .Values.admissionPolicy.enabled }}
{{- $name := printf "%s-author" (include "basalt.sharedName" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "basalt.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [basalt.dev]
        apiVersions: ["*"]
        resources: [schedules, reconcilers, schedulegroups]
        operations: [CREATE, UPDATE]
  validations:
    # Annotations and labels are no part of spec, so run-now, pausing and the operator's own writes pass.
    - expression: >-
        (oldObject != null && object.spec == oldObject.spec) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'a ' + request.kind.kind + ' can start Pods and use Secrets, so writing its spec takes permission to create jobs.batch in namespace ' + request.namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "basalt.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  {{- with .Values.namespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
  {{- end }}
{{- end }}
