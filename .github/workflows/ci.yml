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
    timeout-minutes: 60
    steps:
      - name: Install git, without which the checkout has no history
        run: |
          apt-get update -qq
          apt-get install -qq -y git ca-certificates
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          # The update test needs the commits of earlier releases.
          fetch-depth: 0
      - name: Install micromamba, with which .ci/run tests PostgreSQL 16 to 18 beside Debian's 15
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: micromamba --version
      - run: .ci/run
