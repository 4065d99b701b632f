name: macOS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  app:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Test
        run: make test
      - name: Build the app and its disk image
        run: make dmg
      - name: Launch the app and have it check itself
        run: packaging/launch-test.sh
      - uses: actions/upload-artifact@v4
        with:
          name: Plexus
          path: bin/Plexus-*.dmg
