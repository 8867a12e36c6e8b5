# yaml-language-server: $schema=https://raw.githubusercontent.com/org/agent-audit/v1/schema/policy.json
# Every key: https://github.com/org/agent-audit/blob/v1/docs/policy.md
# A pull request is judged by its base's policy, so a change here holds once it is merged.

# fail-on: high
# scopes: [prod, dev]
# only-fixable: false
# exclude: [third_party]

# An ignore needs an id and a reason. It may have package, version, path and expires (year-month-day).
