PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e

.PHONY: run test lint book lab bench

run: .venv/.reader
	$(BIN)/lexnb run quickstart
	$(MAKE) book

test: .venv/.installed
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

book: .venv/.reader
	$(BIN)/python book/build.py

lab: .venv/.reader
	$(BIN)/jupyter lab notebooks/start_here.ipynb

bench: .venv/.installed .venv/minicons/.installed .venv/harness/.installed .venv/openvino/.installed
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

# A reader needs the book and JupyterLab. The tests need every extra as well.
.venv/.reader: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[book,lab]'
	touch $@

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	touch $@ .venv/.reader

# minicons fails on transformers 5, so that peer gets its own older copy, and shares everything else.
.venv/minicons/.installed: .venv/.installed
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/minicons \
		minicons==0.3.39 wonderwords 'transformers==4.57.*' 'tokenizers==0.22.*' 'huggingface-hub<1'
	touch $@

.venv/harness/.installed: .venv/.installed
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/harness \
		lm_eval==0.4.13 sacrebleu portalocker colorama lxml more-itertools sqlitedict
	touch $@

# Without its dependencies, OpenVINO has no telemetry.
.venv/openvino/.installed: .venv/.installed
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/openvino openvino==2026.5.1
	touch $@
