name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      # It installs Helm, Kustomize and a Kubernetes control plane for the tests that need them.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install stable --profile default && rustup default stable
      - run: .ci/run
