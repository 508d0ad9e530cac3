{{- /* It is installed even while identity.enabled is false, so that turning that on finds every object checked. */}}
{{- if .Values.admissionPolicy.enabled }}
{{- $name := printf "%s-identity" (include "basalt.sharedName" .) }}
{{- $operator := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "basalt.fullname" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "basalt.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  # Each binding is its own parameter, so that the policy can say since when it has been in force.
  paramKind: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding}
  matchConstraints:
    resourceRules:
      - apiGroups: [basalt.dev]
        apiVersions: ["*"]
        resources: [schedules, reconcilers, schedulegroups]
        operations: [CREATE, UPDATE]
      {{- if .Values.identity.enabled }}
      # Status holds the runs and notices that are still to be sent.
      - apiGroups: [basalt.dev]
        apiVersions: ["*"]
        resources: [schedules/status, reconcilers/status, schedulegroups/status]
        operations: [UPDATE]
  matchConditions:
    - name: not-the-operators-status
      expression: "!(request.userInfo.username == '{{ $operator }}' && request.?subResource.orValue('') == 'status')"
      {{- end }}
  variables:
    # Each of these parts has at most one action or finder.
    - name: parts
      expression: >-
        [dyn(object.spec)] + ['forEach', 'find', 'redispatch', 'onFailure', 'onSuccess', 'onError', 'onRun']
        .filter(key, key in dyn(object.spec)).map(key, dyn(object.spec)[key])
    - name: accounts
      expression: >-
        variables.parts
        .map(part, ['http', 'queue', 'postgres'].filter(key, key in part && 'identity' in part[key])
          .map(key, part[key].identity.serviceAccountName))
        .filter(names, size(names) > 0).map(names, names[0])
    - name: notes
      expression: object.metadata.?annotations.orValue({})
    - name: changedNotes
      expression: >-
        variables.notes.filter(key, oldObject.metadata.?annotations[?key] != optional.of(variables.notes[key]))
    # Whoever chooses what is sent, or where, acts as the ServiceAccount. That includes a run's parameters.
    # The operator takes a new generation for a checked spec, and 1.0 in place of 1 makes one though the specs are equal.
    - name: passes
      expression: >-
        size(variables.accounts) == 0 ||
        oldObject != null && object.metadata.generation == oldObject.metadata.generation &&
        request.?subResource.orValue('') != 'status' &&
        !variables.changedNotes.exists(key,
          key == 'basalt/run-with' ||
          key == 'basalt/retry' && variables.notes[key].contains('{') ||
          key == 'basalt/identity-approved' && request.userInfo.username != '{{ $operator }}')
  validations:
    # The operator tries this annotation in a dry run, and reads the answer.
    - expression: "!('basalt/identity-probe' in variables.notes)"
      reason: Forbidden
      messageExpression: >-
        'identities have been checked since ' + string(dyn(params).metadata.creationTimestamp) + ' by ' + string(dyn(params).metadata.uid)
    # An expression may ask the authorizer only twice, so each of an object's identities has its own.
    {{- range $index := until 4 }}
    - expression: >-
        variables.passes || size(variables.accounts) <= {{ $index }} ||
        authorizer.group('').resource('serviceaccounts').subresource('token').namespace(request.namespace)
        .name(variables.accounts[{{ $index }}]).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'this ' + request.kind.kind + ' acts as ServiceAccount ' + variables.accounts[{{ $index }}] + ', so that takes permission to create serviceaccounts/token for it in namespace ' + request.namespace
    {{- end }}
    - expression: size(variables.accounts) <= 4
      message: an object has at most four identities
{{- /* A namespace that is added later must not pass for having been checked all along. */}}
{{- range $namespace := .Values.namespaces | default (list "") }}
{{- $binding := list $name $namespace | compact | join "." }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $binding }}
  labels: {{- include "basalt.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  paramRef: {name: {{ $binding }}, parameterNotFoundAction: Allow}
  {{- with $namespace }}
  matchResources:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}
  {{- end }}
{{- end }}
{{- end }}
