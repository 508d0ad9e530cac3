# Written by scripts/generate from charts/basalt. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
configurations:
- namespace-fields.yaml
kind: Kustomization
resources:
- namespace.yaml
- crds/calendars.basalt.dev.yaml
- crds/reconcilers.basalt.dev.yaml
- crds/schedulegroups.basalt.dev.yaml
- crds/schedules.basalt.dev.yaml
- operator.yaml
