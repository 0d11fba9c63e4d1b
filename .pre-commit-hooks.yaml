- id: gateguard-init
  name: set up GateGuard
  description: Builds GateGuard and runs `gateguard init`. Run it once in each clone.
  entry: gateguard init
  language: rust
  language_version: system
  stages: [manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: gateguard
  name: every change is governed
  description: Fails if a file holds content that no registered producer made.
  entry: gateguard status
  language: rust
  language_version: system
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
