# Fails a pull request only for the findings that it adds.
name: Dependency gate

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  audit:
    name: Audit dependencies
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read # the checkout and the base
      pull-requests: write # one comment, edited in place
      security-events: write # code scanning
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses] pin a commit if you do not want to follow v1
        with:
          # As in scheduled.yml, so that code scanning compares a pull request with that analysis.
          configuration: dependencies
