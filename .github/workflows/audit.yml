# agent-audit audits itself, built from the Dockerfile of the commit under test.
name: Audit

on:
  pull_request:
  merge_group:
  schedule:
    - cron: "41 4 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: audit-${{ github.ref }}
  cancel-in-progress: true

jobs:
  audit:
    name: Audit dependencies
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read # the checkout and the base
      issues: write # the tracking issue
      pull-requests: write # one comment, edited in place
      security-events: write # code scanning
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/ yet
        with:
          create-issue: true
