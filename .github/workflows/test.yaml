name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call: # A release runs these too.

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.suite }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {suite: sandbox, command: ./scripts/test}
          - {suite: long, command: ./scripts/test --long}
          - {suite: kind, command: ./scripts/test --kind}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - if: matrix.suite == 'kind'
        uses: helm/kind-action@ef37e7f390d99f746eb8b610417061a60e82a6cc # v1.14.0
        with:
          install_only: true
      # The sandbox unpacks some of its programs from the distribution's packages.
      - run: sudo apt-get update
      - run: ${{ matrix.command }}
