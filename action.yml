name: GateGuard verify
description: Check that every commit of a pull request is sealed by a key that its base branch trusts

inputs:
  base:
    description: The branch whose policy is trusted
    default: ${{ github.base_ref || github.event.repository.default_branch }}
  head:
    description: The id of the commit to check, with all its ancestors that the base lacks
    default: ${{ github.event.pull_request.head.sha || github.sha }}
  fork:
    description: The URL of a fork that holds further seals
    default: ${{ github.event.pull_request.head.repo.fork && github.event.pull_request.head.repo.clone_url || '' }}

runs:
  using: composite
  steps:
    # Built in the action's own directory, so that no Cargo setting of the checked project applies.
    - name: Install GateGuard
      shell: bash
      working-directory: ${{ github.action_path }}
      run: command -v gateguard || cargo install --locked --path .
    - name: Verify seals
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        FORK: ${{ inputs.fork }}
      run: sh "$GITHUB_ACTION_PATH/ci-templates/github-verify.sh" "$BASE" "$HEAD" "$FORK"
