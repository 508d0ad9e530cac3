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
    # A request's signature names its user. The operator ignores those that an object is created with.
    - expression: >-
        oldObject == null || !has(object.metadata.annotations) ||
        object.metadata.annotations.all(key,
          !(key.startsWith('basalt/') && key.endsWith('-by')) ||
          (has(oldObject.metadata.annotations) && key in oldObject.metadata.annotations &&
            oldObject.metadata.annotations[key] == object.metadata.annotations[key]) ||
          object.metadata.annotations[key].split('\n', 2)[0] == request.userInfo.username)
      reason: Forbidden
      messageExpression: >-
        'an annotation basalt/...-by says who made a request, so it must begin with a line that is your own user name, ' + request.userInfo.username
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
