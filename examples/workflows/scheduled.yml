# Audits the default branch every day, has a model judge the findings, and keeps one tracking issue.
name: Dependency audit

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}

jobs:
  audit:
    name: Audit dependencies
    # The issue and the saved verdicts speak for the default branch, which is where a schedule runs.
    if: github.event_name == 'schedule' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: agent-audit # holds the key; limit it to the default branch
    permissions:
      contents: read # the checkout
      issues: write # the tracking issue
      security-events: write # code scanning
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        id: cache
        with:
          path: ${{ runner.temp }}/agent-audit
          key: agent-audit-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: agent-audit-
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses] pin a commit if you do not want to follow v1
        with:
          # As in pull-request.yml, so that code scanning compares a pull request with this analysis.
          configuration: dependencies
          create-issue: true
          # This sends source code to the model. Without the secret, the audit runs with no verdicts.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          cache-dir: ${{ runner.temp }}/agent-audit
      # The container runs as root. These steps also follow a failed gate, whose verdicts were paid for too.
      - name: Take over the cache
        if: ${{ !cancelled() }}
        run: sudo chown -hR "$(id -u):$(id -g)" "$RUNNER_TEMP/agent-audit"
      - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: ${{ !cancelled() }}
        with:
          path: ${{ runner.temp }}/agent-audit
          key: ${{ steps.cache.outputs.cache-primary-key }}
