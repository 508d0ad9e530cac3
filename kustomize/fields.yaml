# Written by scripts/generate from operator/basalt/api. Do not edit.
nameReference:
- group: ''
  version: v1
  kind: ConfigMap
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/envFrom/configMapRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/configMap/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/projected/sources/configMap/name
- group: ''
  version: v1
  kind: Secret
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/containers/envFrom/secretRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/envFrom/secretRef/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/secret/secretName
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/projected/sources/secret/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/imagePullSecrets/name
  - group: basalt.dev
    kind: Schedule
    path: spec/queue/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/queue/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/queue/clientCertFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Schedule
    path: spec/http/keyFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/postgres/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/postgres/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Schedule
    path: spec/forEach/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/queue/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/queue/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/queue/clientCertFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/http/keyFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/queue/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/queue/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/queue/clientCertFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/urlFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/caFrom/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/http/keyFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/postgres/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/postgres/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/find/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/queue/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/queue/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/queue/clientCertFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/http/keyFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/queue/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/queue/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/queue/clientCertFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/http/keyFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/queue/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/queue/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/queue/clientCertFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/urlFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/caFrom/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/http/keyFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/queue/urlFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/queue/caFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/queue/clientCertFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/queue/options/credentialsFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/queue/options/sentinelPasswordFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/queue/options/resultUrlFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/urlFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/caFrom/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/Authorization/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/authorization/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/Proxy-Authorization/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/Cookie/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/X-API-Key/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/X-Api-Key/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/x-api-key/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/Api-Key/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/api-key/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/apikey/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/headersFrom/X-Auth-Token/name
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/http/keyFrom/name
- group: ''
  version: v1
  kind: ServiceAccount
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/serviceAccountName
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/serviceAccountName
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/serviceAccountName
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/serviceAccountName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/serviceAccountName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/serviceAccountName
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/serviceAccountName
- group: ''
  version: v1
  kind: PersistentVolumeClaim
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/volumes/persistentVolumeClaim/claimName
- group: scheduling.k8s.io
  version: v1
  kind: PriorityClass
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/jobTemplate/spec/template/spec/priorityClassName
  - group: basalt.dev
    kind: Schedule
    path: spec/onFailure/jobTemplate/spec/template/spec/priorityClassName
  - group: basalt.dev
    kind: Schedule
    path: spec/onSuccess/jobTemplate/spec/template/spec/priorityClassName
  - group: basalt.dev
    kind: Reconciler
    path: spec/redispatch/jobTemplate/spec/template/spec/priorityClassName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onError/jobTemplate/spec/template/spec/priorityClassName
  - group: basalt.dev
    kind: Reconciler
    path: spec/onRun/jobTemplate/spec/template/spec/priorityClassName
  - group: basalt.dev
    kind: ScheduleGroup
    path: spec/onFailure/jobTemplate/spec/template/spec/priorityClassName
- group: batch
  version: v1
  kind: CronJob
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/replacesCronJob
  - group: basalt.dev
    kind: Schedule
    path: spec/fromCronJob/name
- group: basalt.dev
  version: v1
  kind: Schedule
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/after
  - group: basalt.dev
    kind: Reconciler
    path: spec/after
- group: basalt.dev
  version: v1
  kind: Calendar
  fieldSpecs:
  - group: basalt.dev
    kind: Schedule
    path: spec/calendar
  - group: basalt.dev
    kind: Reconciler
    path: spec/calendar
commonLabels:
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onError[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onError[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/selector/matchLabels
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/selector/matchLabels
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/selector/matchLabels
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/selector/matchLabels
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/selector/matchLabels
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/selector/matchLabels
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/selector/matchLabels
templateLabels:
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onError[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onError[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun[]/jobTemplate[]/spec/template/metadata/labels
  create: true
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure[]/jobTemplate[]/metadata/labels
  create: true
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure[]/jobTemplate[]/spec/template/metadata/labels
  create: true
commonAnnotations:
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate[]/spec/template/metadata/annotations
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure[]/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure[]/jobTemplate[]/spec/template/metadata/annotations
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess[]/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess[]/jobTemplate[]/spec/template/metadata/annotations
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch[]/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch[]/jobTemplate[]/spec/template/metadata/annotations
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onError[]/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onError[]/jobTemplate[]/spec/template/metadata/annotations
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun[]/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun[]/jobTemplate[]/spec/template/metadata/annotations
  create: true
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure[]/jobTemplate[]/metadata/annotations
  create: true
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure[]/jobTemplate[]/spec/template/metadata/annotations
  create: true
varReference:
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: Schedule
  path: spec/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: Schedule
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: Schedule
  path: spec/onSuccess/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: Reconciler
  path: spec/redispatch/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: Reconciler
  path: spec/onError/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: Reconciler
  path: spec/onRun/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/args
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/command
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/env/value
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/containers/volumeMounts/mountPath
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/args
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/command
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/env/value
- group: basalt.dev
  kind: ScheduleGroup
  path: spec/onFailure/jobTemplate/spec/template/spec/initContainers/volumeMounts/mountPath
