name: tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -c constraints.txt -e ".[dev]"
      - run: python -m spacy download en_core_web_sm
      - run: playwright install --with-deps chromium
      - run: make lint BIN="$(dirname "$(which ruff)")" -o .venv/.installed
        if: runner.os == 'Linux'
      - run: pytest -n 2 --dist worksteal
