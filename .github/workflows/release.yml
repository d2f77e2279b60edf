name: release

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
          - { os: ubuntu-24.04, name: linux-x86_64 }
          - { os: ubuntu-24.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64, ending: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable
      - run: cargo install --locked --path . --root installed
      - name: Try it in an empty folder
        run: cd "$(mktemp -d)" && "$GITHUB_WORKSPACE/installed/bin/raftcheck" check log faults
      - run: tar -czf raftcheck-${{ matrix.name }}.tar.gz LICENSE-* -C installed/bin raftcheck${{ matrix.ending }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: raftcheck-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum raftcheck-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
