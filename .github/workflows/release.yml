name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # Archives are named as `uname -s` and `uname -m` name the system.
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, system: linux-x86_64}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, system: linux-aarch64}
          - {runner: macos-15, target: aarch64-apple-darwin, system: darwin-arm64}
          - {runner: macos-15, target: x86_64-apple-darwin, system: darwin-x86_64}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      SYSTEM: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the crate's version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC=musl-gcc" >> "$GITHUB_ENV"
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --profile dist --locked --target "$TARGET"
      - name: Check that the binary is static, and works
        if: runner.os == 'Linux'
        run: |
          file "target/$TARGET/dist/argoplan" | grep -E 'statically linked|static-pie linked'
          "target/$TARGET/dist/argoplan" apply --target local -f examples/demo
      - run: |
          cp "target/$TARGET/dist/argoplan" .
          tar -czf "argoplan-$SYSTEM.tar.gz" argoplan LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: argoplan-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum argoplan-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes argoplan-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
