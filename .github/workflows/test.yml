# This workflow has been checked with actionlint, and has not been run.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - name: Leave line ends alone, since samples are hashed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[dev]"
      - name: The main job, and the file, lock, journal and console tests
        run: grep -v '^#' tests/windows/selection.txt | xargs python -m pytest
      - name: Merging, with this system's git
        run: python -m pytest tests/merging
      - name: Banks, sheets, judging and the released surface
        if: runner.os != 'Windows'
        run: >-
          python -m pytest -n auto tests/analysis tests/bank tests/cases tests/released tests/rubrics tests/sheets
          -m "not (sandbox or browser or libreoffice or real_model or live)"
