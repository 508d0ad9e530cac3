# Written by scripts/generate from charts/basalt. Do not edit.
---
# Source: basalt/templates/operator.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: basalt
  namespace: "basalt-system"
  labels:
    app.kubernetes.io/instance: basalt
    app.kubernetes.io/name: basalt
    app.kubernetes.io/version: 0.1.0
    basalt.dev/shard: default
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/instance: basalt
      app.kubernetes.io/name: basalt
      basalt.dev/shard: default
---
# Source: basalt/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: basalt
  namespace: "basalt-system"
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
---
# Source: basalt/templates/aggregated-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: basalt-view
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [basalt.dev]
    resources: [schedules, reconcilers, calendars, schedulegroups]
    verbs: [get, list, watch]
  - apiGroups: [basalt.dev]
    resources: [schedules/status, reconcilers/status, calendars/status, schedulegroups/status]
    verbs: [get, list, watch]
---
# Source: basalt/templates/aggregated-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: basalt-edit
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  # Not status: it is the operator's record of which slots have run.
  - apiGroups: [basalt.dev]
    resources: [schedules, reconcilers, calendars, schedulegroups]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Source: basalt/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: basalt-operator
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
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
    verbs: [list]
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
---
# Source: basalt/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: basalt-operator
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: basalt-operator}
subjects:
  - {kind: ServiceAccount, name: basalt, namespace: "basalt-system"}
---
# Source: basalt/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: basalt-lease
  namespace: "basalt-system"
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
rules:
  # A Lease's name is a hash of the namespaces and the shard selector, so the rule cannot name it.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update]
---
# Source: basalt/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: basalt-lease
  namespace: "basalt-system"
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: basalt-lease}
subjects:
  - {kind: ServiceAccount, name: basalt, namespace: "basalt-system"}
---
# Source: basalt/templates/operator.yaml
apiVersion: v1
kind: Service
metadata:
  name: basalt
  namespace: "basalt-system"
  labels:
    app.kubernetes.io/instance: basalt
    app.kubernetes.io/name: basalt
    app.kubernetes.io/version: 0.1.0
    basalt.dev/shard: default
spec:
  clusterIP: None
  # An unready replica's metrics are the ones that matter most.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/instance: basalt
    app.kubernetes.io/name: basalt
    basalt.dev/shard: default
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# Source: basalt/templates/operator.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: basalt
  namespace: "basalt-system"
  labels:
    app.kubernetes.io/instance: basalt
    app.kubernetes.io/name: basalt
    app.kubernetes.io/version: 0.1.0
    basalt.dev/shard: default
spec:
  replicas: 2
  # An old replica goes only once a new one is in sync and could lead.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/instance: basalt
      app.kubernetes.io/name: basalt
      basalt.dev/shard: default
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: basalt
        app.kubernetes.io/name: basalt
        app.kubernetes.io/version: 0.1.0
        basalt.dev/shard: default
    spec:
      serviceAccountName: basalt
      enableServiceLinks: false
      # A stopping leader finishes its calls in flight, writes their status and releases the Lease within this time.
      terminationGracePeriodSeconds: 35
      # The image names a numeric user. Naming none here lets OpenShift choose its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/instance: basalt
              app.kubernetes.io/name: basalt
              basalt.dev/shard: default
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/instance: basalt
              app.kubernetes.io/name: basalt
              basalt.dev/shard: default
      containers:
        - name: operator
          image: "basalt:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - operator
            - --listen=:8080
            - --log-level=info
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
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# Source: basalt/templates/flow-schema.yaml
# Keeps Lease renewals out of the queue that launches fill, so that a saturated server does not unseat the leader.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: basalt-leader-election
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: basalt, namespace: "basalt-system"}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          # The account may use Leases in its own namespace only, and kustomize could not rewrite a name here.
          namespaces: ["*"]
---
# Source: basalt/templates/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: basalt-author
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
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
# Source: basalt/templates/identity-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: basalt-identity
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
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
          key == 'basalt/identity-approved')
  validations:
    # The operator tries this annotation in a dry run, and reads the answer.
    - expression: "!('basalt/identity-probe' in variables.notes)"
      reason: Forbidden
      messageExpression: >-
        'identities have been checked since ' + string(dyn(params).metadata.creationTimestamp) + ' by ' + string(dyn(params).metadata.uid)
    # An expression may ask the authorizer only twice, so each of an object's identities has its own.
    - expression: >-
        variables.passes || size(variables.accounts) <= 0 ||
        authorizer.group('').resource('serviceaccounts').subresource('token').namespace(request.namespace)
        .name(variables.accounts[0]).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'this ' + request.kind.kind + ' acts as ServiceAccount ' + variables.accounts[0] + ', so that takes permission to create serviceaccounts/token for it in namespace ' + request.namespace
    - expression: >-
        variables.passes || size(variables.accounts) <= 1 ||
        authorizer.group('').resource('serviceaccounts').subresource('token').namespace(request.namespace)
        .name(variables.accounts[1]).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'this ' + request.kind.kind + ' acts as ServiceAccount ' + variables.accounts[1] + ', so that takes permission to create serviceaccounts/token for it in namespace ' + request.namespace
    - expression: >-
        variables.passes || size(variables.accounts) <= 2 ||
        authorizer.group('').resource('serviceaccounts').subresource('token').namespace(request.namespace)
        .name(variables.accounts[2]).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'this ' + request.kind.kind + ' acts as ServiceAccount ' + variables.accounts[2] + ', so that takes permission to create serviceaccounts/token for it in namespace ' + request.namespace
    - expression: >-
        variables.passes || size(variables.accounts) <= 3 ||
        authorizer.group('').resource('serviceaccounts').subresource('token').namespace(request.namespace)
        .name(variables.accounts[3]).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'this ' + request.kind.kind + ' acts as ServiceAccount ' + variables.accounts[3] + ', so that takes permission to create serviceaccounts/token for it in namespace ' + request.namespace
    - expression: size(variables.accounts) <= 4
      message: an object has at most four identities
---
# Source: basalt/templates/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: basalt-author
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: basalt-author
  validationActions: [Deny]
---
# Source: basalt/templates/identity-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: basalt-identity
  labels:
    app.kubernetes.io/name: basalt
    app.kubernetes.io/instance: "basalt"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: basalt-identity
  validationActions: [Deny]
  paramRef: {name: basalt-identity, parameterNotFoundAction: Allow}
