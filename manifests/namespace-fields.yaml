# Written by scripts/generate from charts/basalt. Do not edit.
namespace:
- kind: FlowSchema
  path: spec/rules/subjects/serviceAccount/namespace
