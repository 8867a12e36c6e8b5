# Audits every repository of an organisation and merges the results. It writes to none of them.
# FLEET_TOKEN may read their contents and metadata. Keep it in the environment "fleet", limited to the default branch.
name: Fleet audit

on:
  schedule:
    - cron: "41 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}

jobs:
  list:
    name: List repositories
    runs-on: ubuntu-latest
    timeout-minutes: 5
    environment: fleet
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - name: Refuse to show the findings in public
        env:
          GH_TOKEN: ${{ github.token }}
        run: test "$(gh api "repos/$GITHUB_REPOSITORY" --jq .private)" = true
      - name: List what is neither archived nor empty
        id: list
        env:
          GH_TOKEN: ${{ secrets.FLEET_TOKEN }}
        run: |
          names=$(gh repo list "$GITHUB_REPOSITORY_OWNER" --no-archived --limit 1000 --json name,isEmpty \
            --jq 'map(select(.isEmpty | not).name) | tojson')
          echo "names=$names" >>"$GITHUB_OUTPUT"

  scan:
    name: Audit ${{ matrix.name }}
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: fleet
    strategy:
      fail-fast: false
      max-parallel: 10
      matrix:
        name: ${{ fromJSON(needs.list.outputs.names) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ github.repository_owner }}/${{ matrix.name }}
          token: ${{ secrets.FLEET_TOKEN }}
          path: checkout
          persist-credentials: false
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses] pin a commit if you do not want to follow v1
        # The merged report gives the verdict.
        continue-on-error: true
        with:
          path: checkout
          # This names the result, and keeps it out of this repository's alerts, issues and annotations.
          repository: ${{ github.repository_owner }}/${{ matrix.name }}
          output: json=results/${{ matrix.name }}.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: result-${{ matrix.name }}
          path: results
          include-hidden-files: true # a repository may be named .github
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  merge:
    name: Merge the results
    needs: [list, scan]
    if: ${{ !cancelled() && needs.list.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: result-*
          path: results
          merge-multiple: true
      - name: Leave an empty file for each missing result, so that the report names it
        env:
          NAMES: ${{ needs.list.outputs.names }}
        run: |
          mkdir -p results
          jq -r '.[]' <<<"$NAMES" | while read -r name; do touch "results/$name.json"; done
      - uses: org/agent-audit@v1 # zizmor: ignore[unpinned-uses] pin a commit if you do not want to follow v1
        with:
          mode: report
          path: results
          output: json=fleet.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: fleet
          path: fleet.json
          overwrite: true
