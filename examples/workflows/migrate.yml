# Has a model turn a breaking upgrade into patches, and keeps them as an artifact. It changes nothing in the repository.
name: Migrate

on:
  workflow_dispatch:
    inputs:
      package:
        description: The upgrade, such as express@5
        required: true

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ inputs.package }}

jobs:
  migrate:
    name: Write the patches
    runs-on: ubuntu-latest
    timeout-minutes: 90
    environment: agent-audit # holds the key; limit it to the default branch
    permissions:
      contents: read # the checkout
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses] pin a commit if you do not want to follow v1
        with:
          mode: migrate
          package: ${{ inputs.package }}
          # This runs the model's code, in a copy without secrets. Leave it out, and none of the project's code runs.
          check: npm install && npm test
          out: ${{ runner.temp }}/migration
          # This sends source code to the model.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          agent-max-dollars: 5
      # A run that failed or met a limit can be resumed from this folder.
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: migration
          path: ${{ runner.temp }}/migration
          retention-days: 14
