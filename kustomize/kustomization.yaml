# Written by scripts/generate from operator/basalt/api. Do not edit.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
- fields.yaml
components:
- keep-built-in-schema
- schema
