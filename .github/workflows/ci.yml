name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The formatters' versions are this release's.
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install git, without which the checkout has no history
        run: |
          apt-get update -qq
          apt-get install -qq -y git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          # The update test needs the tags of earlier releases.
          fetch-depth: 0
      - run: .ci/run
