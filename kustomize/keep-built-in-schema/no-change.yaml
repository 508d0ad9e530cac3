# Written by scripts/generate from operator/basalt/api. Do not edit.
apiVersion: builtin
kind: LabelTransformer
metadata:
  name: no-change
