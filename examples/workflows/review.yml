# Has a model review each pull request. It comments and annotates, and fails only if nothing could be reviewed.
name: Review

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    name: Review the change
    # Forks and Dependabot get no secrets, so their job shows as skipped.
    if: >-
      !github.event.pull_request.draft
      && github.event.pull_request.head.repo.full_name == github.repository
      && github.event.pull_request.user.login != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read # the checkout and the base
      pull-requests: write # one comment, edited in place
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses] pin a commit if you do not want to follow v1
        with:
          mode: review
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env] any branch of the repository is to be reviewed
          upload-sarif: false # for code scanning, remove this and grant security-events: write
