# Copy to .github/workflows/seals.yml, with GateGuard's source as a submodule in .github/actions/gateguard.
name: Seals

# With this trigger the workflow comes from the trusted side, so a pull request can't rewrite its own check.
# The pull request's commits are only read: keep any step that checks out or runs them out of this workflow.
on: pull_request_target

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: true
      - uses: ./.github/actions/gateguard
