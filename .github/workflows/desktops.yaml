name: macOS and Windows

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            left-out: ""
          # These files need POSIX terminals, signals or resource limits.
          - os: windows-latest
            left-out: >-
              --ignore tests/test_cli.py --ignore tests/test_hard_conditions.py
              --ignore tests/test_processes.py --ignore tests/test_welcome.py
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      OPENBLAS_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install -r requirements-dev.txt
      - name: Fetch the models, and run the example
        run: anamnesis demo
      - run: python -m pytest -n 2 --dist worksteal ${{ matrix.left-out }}
