name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      # The extension host's suite runs in desktop VS Code, through @vscode/test-electron.
      FUSION_EDITOR: desktop
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: Provide micromamba, for the browser tests' code-server
        if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces that the sandbox needs
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Test with a virtual display
        if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm test -- --slow
      - name: Test
        if: runner.os != 'Linux'
        run: npm test
      - uses: actions/upload-artifact@v4
        if: runner.os == 'Linux'
        with:
          name: fusion.vsix
          path: fusion.vsix
