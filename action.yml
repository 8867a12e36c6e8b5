name: agent-audit
description: Find vulnerable dependencies in npm, pip, Go, Cargo and Maven projects, and the few upgrades that clear them
branding:
  icon: shield
  color: blue

inputs:
  mode:
    description: "whether to audit path, merge the saved results that it names, review the change to it, or migrate it: scan, report, review, migrate (default: scan)"
  repository:
    description: "OWNER/NAME of what path holds, when that is not the workflow's own repository; nothing is then annotated, uploaded or filed"
  path:
    description: "folder or file to audit, relative to the workspace (default: .)"
  sarif-file:
    description: "where to write the SARIF report (default: agent-audit.sarif)"
  github-token:
    description: "token that reads the base and publishes the results (default: the job's token)"
    default: ${{ github.token }}
  github-login:
    description: "account that a GitHub App's token posts as, such as my-app[bot]"
  upload-sarif:
    description: "upload the SARIF report to code scanning (default: true)"
  comment:
    description: "keep one comment on the pull request (default: true)"
  create-issue:
    description: "keep one tracking issue for the default branch"
  publish-reach:
    description: "in a public repository, show the model's account of how a flaw can be reached outside code scanning too"
  configuration:
    description: "name that this step's alerts, comment and issue are kept under (default: the workflow, job and matrix)"
  matrix:
    description: "values that tell the jobs of a matrix apart (default: the job's)"
    default: ${{ toJSON(matrix) }}
  anthropic-api-key:
    description: "key for the model; turns the agent on"
    default: none
  package:
    description: "mode migrate: the upgrade, as NAME[@VERSION], where VERSION may be the start of one"
  goal:
    description: "mode migrate: what to do, in words; beside package or fork, further wishes"
  out:
    description: "mode migrate: a new or empty folder for the plan, the patches and the conversation (default: a new one in the cache folder; the Action has none)"
  check:
    description: "mode migrate: shell command that installs and tests, run after each step in a scratch copy"
  check-timeout:
    description: "mode migrate: time limit of one check (default: 10m0s)"
  check-retries:
    description: "mode migrate: how often a step's failed check goes back to the model (default: 3)"
  until:
    description: "mode migrate: last phase to run: research, plan, execute (default: execute)"
  resume:
    description: "mode migrate: go on with the migration in this output folder"
  fork:
    description: "mode migrate: go on with a copy of the migration in this output folder"
  format:
    description: "format of standard output: text, json, sarif, markdown, html, cyclonedx, openvex (default: text)"
  output:
    description: "also write a report, given as FORMAT=FILE; one a line"
  fail-on:
    description: "lowest severity that blocks (default: the policy's, else high): critical, high, medium, low, none"
  base:
    description: "compare with this git revision, so that only what is new can fail (default: in the Action, the base of the pull request or merge group)"
  allow-incomplete:
    description: "let the gate alone decide the exit code of an incomplete audit"
  outdated:
    description: "ask the registries for newer versions of direct dependencies (default: true)"
  exclude:
    description: "leave out the files and folders that match GLOB; one a line"
  org-policy:
    description: "an organisation's policy file, layered beneath the repository's"
  offline:
    description: "ask no advisory service, feed or registry, and run no native tool"
  cache-dir:
    description: "folder for all caches, outside the checkout (default: the user's cache folder)"
  private-packages:
    description: "keep the names that match [ECOSYSTEM:]GLOB from every public service; one a line"
  npm-registry:
    description: "URL of the npm registry (default: as npm is set up)"
  npm-scope-registry:
    description: "registry of a private npm scope, given as @SCOPE=URL; one a line"
  npm-token:
    description: "token for the npm registry"
  pypi-index:
    description: "URL of a Python index (default: as uv or pip is set up); one a line"
  go-proxy:
    description: "URL of the Go module proxy, or a list like GOPROXY (default: as go is set up)"
  cargo-index:
    description: "URL of a sparse index that mirrors Cargo's default registry (default: as Cargo is set up)"
  cargo-token:
    description: "token for the Cargo index"
  maven-url:
    description: "URL of a repository that stands in for Maven's default one (default: as Maven is set up)"
  maven-repository:
    description: "URL of a further Maven repository, asked first; one a line"
  maven-settings:
    description: "Maven settings file, outside the checkout (default: ~/.m2/settings.xml)"
  db:
    description: "take advisories from this folder of OSV exports or records, not from the API"
  osv-url:
    description: "address of the OSV API (default: https://api.osv.dev)"
  kev-url:
    description: "address of CISA's catalogue of known exploited vulnerabilities, or off (default: https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json)"
  epss-url:
    description: "address of the EPSS scores, or off (default: https://epss.empiricalsecurity.com/epss_scores-current.csv.gz)"
  native:
    description: "run npm audit, pip-audit, govulncheck and cargo-audit: auto, off, require (default: auto)"
  native-timeout:
    description: "deadline that the native tools share (default: 3m0s)"
  govulncheck-db:
    description: "address of govulncheck's database (default: https://vuln.go.dev)"
  cargo-audit-db:
    description: "cargo-audit's database: a folder outside the checkout, or an https git address (default: RustSec's)"
  agent:
    description: "have a model judge which findings matter; this sends source code to it"
  agent-model:
    description: "id of the model (default: claude-sonnet-5-5)"
  agent-effort:
    description: "how hard the model thinks: low, medium, high, xhigh, max, auto (default: medium)"
  agent-provider:
    description: "who serves the model: anthropic, bedrock, vertex, foundry (default: anthropic)"
  agent-url:
    description: "address of the model's API (default: ANTHROPIC_BASE_URL, else the provider's)"
  agent-max-dollars:
    description: "most dollars that a run may spend on the model (default: 2)"
  agent-max-tokens:
    description: "most tokens of a run, cached ones included (default: 10000000)"
  agent-max-turns:
    description: "most requests to the model in a run (default: 500)"
  agent-timeout:
    description: "deadline that the model's conversations share (default: 10m0s)"
  agent-price:
    description: "dollars for a million tokens, as INPUT,OUTPUT (default: the model's list price)"
  agent-tools:
    description: "give the model only these tools, of read_file, glob, grep, dependency_source, dependency_graph, advisory, native_results; one a line"
  agent-log:
    description: "file for the log of the model's tool calls (default: agent-log.jsonl in the cache folder)"

outputs:
  status:
    description: pass, fail or incomplete
  findings:
    description: the number of findings
  blocking:
    description: the number of findings that block
  patches:
    description: in mode migrate, the number of patches for git am
  sarif-file:
    description: the SARIF report, relative to the workspace

runs:
  using: docker
  image: Dockerfile
