- id: threadnote-lint
  name: threadnote lint
  description: Find what this commit makes false in CLAUDE.md, AGENTS.md and other instruction files.
  entry: threadnote lint --since HEAD
  language: python
  # A change to any file can make a statement false.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
