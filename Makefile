PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest
PYTEST := pytest --quiet --numprocesses auto --dist worksteal
FOLDERS := datalog extractor learner patterns rules search transforms
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL = $(SUDO) apt-get update -qq && $(SUDO) apt-get install -qq --yes
# Compiling only the modules that get imported, when they are, halves the time of an install.
PIP_INSTALL := $(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable
unexport PYTHONDONTWRITEBYTECODE

# One sample of each folder's tests, which need no more than gcc and its C library.
QUICK_TESTS := tests/test_layers.py tests/test_docs.py::test_references_are_up_to_date

.PHONY: demo quick test test-lowest style lint docs bench agreement system-packages

demo: .venv/demo.stamp
	@command -v gcc >/dev/null && command -v g++ >/dev/null || { $(APT_INSTALL) gcc g++ libc6-dev; }
	@test -f "$$(gcc -print-file-name=plugin)/include/gcc-plugin.h" \
		|| { $(APT_INSTALL) "gcc-$$(gcc -dumpversion | cut -d. -f1)-plugin-dev"; } \
		|| echo "Without GCC's plugin headers, featlog reads C alone."
	@mkdir -p build
	$(BIN)/featlog extract examples -o build/features.parquet
	$(BIN)/featlog extract examples

# This installs no system package, and reads C from GCC's dumps so that it builds no plugin.
quick: APT_INSTALL = echo "Python's venv module is missing: install python3-venv." >&2 && false
quick: style
	FEATLOG_NO_PLUGIN=1 $(BIN)/$(PYTEST) $(QUICK_TESTS)

test:
	$(MAKE) --no-print-directory --jobs=2 system-packages lint
	$(BIN)/$(PYTEST)

# The same tests, in an environment of its own with the oldest release that each bound allows.
test-lowest: system-packages
	rm -rf $(LOWEST) && $(PYTHON) -m venv $(LOWEST)
	grep -oE '"[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/"//; s/>=/==/; /setuptools/d' \
		> $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable '.[test]'
	$(LOWEST)/bin/$(PYTEST)

style: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy needs the folders under one roof, as they are once installed.
lint: style
	rm -rf build/typing/featlog && mkdir -p build/typing/featlog
	ln -sr app/* $(FOLDERS) build/typing/featlog
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml --strict -p featlog

docs: .venv/demo.stamp
	$(BIN)/python -m featlog.extractor.features.reference_pages docs
	$(BIN)/python -m featlog.cli.option_reference docs/commands.md

bench: .venv/bench.stamp
	tests/setup.sh gcc-12-source xz-utils
	$(BIN)/python benchmarks/extraction.py
	$(BIN)/python benchmarks/extraction.py --small --only milepost
	$(BIN)/python benchmarks/latency.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/engines.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/parsing.py
	$(BIN)/python benchmarks/mining.py
	$(BIN)/python benchmarks/generation.py
	$(BIN)/python benchmarks/joins.py

agreement: system-packages .venv/test.stamp
	$(BIN)/python benchmarks/agreement.py brotli lz4 lua stb --csmith 200

# After the venv, whose recipe may need apt's lock too.
system-packages: | $(BIN)/pip
	tests/setup.sh

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(APT_INSTALL) python3-venv; }
	$(PYTHON) -m venv .venv

.venv/demo.stamp: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) .
	@touch $@

.venv/test.stamp: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) '.[test]'
	@touch $@ .venv/demo.stamp

.venv/bench.stamp: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) '.[bench]'
	@touch $@ .venv/demo.stamp
