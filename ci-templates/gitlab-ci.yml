# Checks that every commit of a merge request is sealed by a key that its target branch trusts.
# Set the variable GATEGUARD_IMAGE to an image that has git and gateguard.
gateguard-verify:
  image: $GATEGUARD_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      set -eu
      # A fork's pipeline may run in either project. Only `origin` comes with credentials.
      target=origin source=origin
      [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ] || target=$CI_MERGE_REQUEST_PROJECT_URL.git
      [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" ] || source=$CI_MERGE_REQUEST_SOURCE_PROJECT_URL.git
      git fetch --quiet --no-tags "$target" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/gateguard/base" \
        '+refs/notes/gateguard/*:refs/notes/gateguard/*'
      [ "$source" = "$target" ] || git fetch --quiet --no-tags "$source" '+refs/notes/gateguard/*:refs/notes/gateguard/fork/*'
      # In a merged-results pipeline, CI_COMMIT_SHA is GitLab's own merge.
      gateguard verify "refs/gateguard/base..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
