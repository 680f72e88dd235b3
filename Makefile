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

# A sample of each folder's tests. They need no tool but gcc.
QUICK_TESTS := \
	tests/test_layers.py tests/test_docs.py::test_references_are_up_to_date \
	tests/app/test_api.py tests/datalog/test_semantics.py tests/datalog/test_rule_errors.py \
	tests/extractor/features/test_own_rules.py tests/extractor/features/test_table.py \
	tests/extractor/frontends/test_toy.py tests/extractor/project/test_flags.py \
	tests/learner/test_learners.py tests/patterns/test_labels.py tests/rules/test_entities.py \
	tests/search/test_suite.py tests/search/test_trials.py tests/transforms/test_firing.py

.PHONY: demo quick quick-tests test test-lowest lint docs bench agreement system-packages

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
quick: .venv/test.stamp
	$(MAKE) --no-print-directory --jobs=2 lint quick-tests

quick-tests: .venv/test.stamp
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

# mypy needs the folders under one roof, as they are once installed.
lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typing/featlog && mkdir -p build/typing/featlog
	ln -sr app/* $(FOLDERS) build/typing/featlog
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml --strict -p featlog

docs: .venv/demo.stamp
	$(BIN)/python -m featlog.extractor.features.reference_pages docs
	$(BIN)/python -m featlog.cli.option_reference docs/commands.md

bench: .venv/bench.stamp
	tests/setup.sh gcc-12-source xz-utils
	$(BIN)/python -m benchmarks.speed.extraction
	$(BIN)/python -m benchmarks.speed.extraction --small --only milepost
	$(BIN)/python -m benchmarks.speed.projects
	$(BIN)/python -m benchmarks.speed.latency
	$(BIN)/python -m benchmarks.speed.authoring
	$(BIN)/python -m benchmarks.speed.parallel
	$(BIN)/python -m benchmarks.speed.engines
	$(BIN)/python -m benchmarks.speed.growth rules
	$(BIN)/python -m benchmarks.speed.growth commands
	$(BIN)/python -m benchmarks.speed.growth project
	$(BIN)/python -m benchmarks.accuracy.parsing
	$(BIN)/python -m benchmarks.speed.mining
	$(BIN)/python -m benchmarks.speed.generation
	$(BIN)/python -m benchmarks.speed.joins

agreement: system-packages .venv/test.stamp
	$(BIN)/python -m benchmarks.accuracy.agreement brotli lz4 lua stb --csmith 200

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
