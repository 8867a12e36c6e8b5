name: agent-audit
description: Find vulnerable dependencies in npm, pip, Go, Cargo and Maven projects, and the few upgrades that clear them
branding:
  icon: shield
  color: blue

inputs:

outputs:
  status:
    description: pass, fail or incomplete
  findings:
    description: the number of findings
  blocking:
    description: the number of findings that block
  sarif-file:
    description: the SARIF report, relative to the workspace

runs:
  using: docker
  image: Dockerfile
