# Written by scripts/generate from operator/basalt/api. Do not edit.
definitions:
  dev.basalt.v1.Schedule:
    x-kubernetes-group-version-kind:
    - group: basalt.dev
      version: v1
      kind: Schedule
    type: object
    properties:
      metadata:
        $ref: '#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
      spec:
        type: object
        properties:
          jobTemplate:
            $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
          onFailure:
            type: object
            properties:
              jobTemplate:
                $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
          onSuccess:
            type: object
            properties:
              jobTemplate:
                $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
  dev.basalt.v1.Reconciler:
    x-kubernetes-group-version-kind:
    - group: basalt.dev
      version: v1
      kind: Reconciler
    type: object
    properties:
      metadata:
        $ref: '#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
      spec:
        type: object
        properties:
          redispatch:
            type: object
            properties:
              jobTemplate:
                $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
          onError:
            type: object
            properties:
              jobTemplate:
                $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
          onRun:
            type: object
            properties:
              jobTemplate:
                $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
  dev.basalt.v1.Calendar:
    x-kubernetes-group-version-kind:
    - group: basalt.dev
      version: v1
      kind: Calendar
    type: object
    properties:
      metadata:
        $ref: '#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
  dev.basalt.v1.ScheduleGroup:
    x-kubernetes-group-version-kind:
    - group: basalt.dev
      version: v1
      kind: ScheduleGroup
    type: object
    properties:
      metadata:
        $ref: '#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta'
      spec:
        type: object
        properties:
          onFailure:
            type: object
            properties:
              jobTemplate:
                $ref: '#/definitions/io.k8s.api.batch.v1.JobTemplateSpec'
