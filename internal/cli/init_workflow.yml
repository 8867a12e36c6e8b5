name: Dependency audit

on:
  pull_request:
  merge_group:
  push:
    branches: [BRANCHES]
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: agent-audit-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  audit:
    name: Audit dependencies
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read # the checkout, and a pull request's base
      pull-requests: write # the comment
      security-events: write # code scanning
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Pin this to the commit of the release that you have reviewed.
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses]
