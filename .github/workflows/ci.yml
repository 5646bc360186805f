name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # The scripts know Debian's names for packages, so they run in its image.
  linux:
    name: Tests on Linux (${{ matrix.cpu }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - { cpu: x86-64, runner: ubuntu-24.04, command: .ci/run }
          - { cpu: Arm, runner: ubuntu-24.04-arm, command: tools/test --werror --quick }
    runs-on: ${{ matrix.runner }}
    container: { image: "debian:12", options: --init }
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with: { micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none }
      - run: ${{ matrix.command }}

  release:
    name: Release files (${{ matrix.target }})
    strategy:
      fail-fast: false
      matrix:
        target: [linux-x86_64, linux-aarch64, windows-x86_64, macos-arm64, sdist]
    runs-on: ubuntu-24.04
    container: { image: "debian:12", options: --init }
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with: { micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none }
      - run: tools/release ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  # From the source archive, which needs no parser generator.
  macos:
    name: Tests on macOS
    needs: release
    runs-on: macos-14
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v4
        with: { name: sdist }
      - run: brew install cmocka meson pkgconf
      - run: |
          tar -xf regraft-*.tar.gz --strip-components=1
          meson setup build -Dtests=enabled -Db_ndebug=false -Dline_editor=disabled
          meson compile -C build
          meson test -C build --print-errorlogs
          build/regraft test rules/

  windows:
    name: Tests on Windows
    needs: release
    runs-on: windows-2022
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v4
        with: { name: sdist }
      - uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW64
          pacboy: cmocka:p gcc:p meson:p pkgconf:p
      - shell: msys2 {0}
        run: |
          tar -xf regraft-*.tar.gz --strip-components=1
          meson setup build -Dtests=enabled -Db_ndebug=false -Dline_editor=disabled
          meson compile -C build
          meson test -C build --print-errorlogs
          build/regraft test rules/

  wheels:
    name: The wheel on ${{ matrix.runner }}
    needs: release
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x86_64, runner: ubuntu-24.04 }
          - { target: linux-aarch64, runner: ubuntu-24.04-arm }
          - { target: windows-x86_64, runner: windows-2022 }
          - { target: macos-arm64, runner: macos-14 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: actions/download-artifact@v4
        with: { name: "${{ matrix.target }}", path: dist }
      - run: python -m pip install --no-index --find-links dist regraft
      - run: regraft test rules/
      - run: python tools/targets/shared/try_package.py
