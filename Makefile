# Every target sets up what it needs, in .venv. It takes Python 3.11 or later, and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
FOR_R_TESTS := generics lintr mice mitools reticulate survey survival testthat
R_REPO ?= $(LINKCORR_R_REPO)
export LINKCORR_R_REPO := $(R_REPO)

.PHONY: reproduce tutorial manual test lint wheel lab validate record benchmark accuracy r rpackage rcheck

reproduce: .venv/has-core
	$(BIN)/linkcorr reproduce

tutorial: .venv/has-tutorial
	$(BIN)/linkcorr reproduce tutorial --out reports/tutorial

manual: .venv/has-dev tutorial
	$(BIN)/python -m benchmarks.manual

test: lint r rcheck
	@bash .ci/install-browser || test -z "$(CI)"
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
	$(MAKE) wheel

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: .venv/has-dev
	bash .ci/check-wheel $(BIN)/python

rpackage: .venv/has-core
	$(BIN)/python -m r_compat.install_rpackage

rcheck: .venv/has-core
	@if bash .ci/install-r $(FOR_R_TESTS); then bash .ci/check-r "$(CURDIR)/$(BIN)/python"; \
	else test -z "$(CI)"; fi

lab: .venv/has-lab
	-@if command -v Rscript >/dev/null; then $(BIN)/python -m r_compat.install; fi
	$(BIN)/jupyter lab notebooks

validate: .venv/has-core r
	$(BIN)/linkcorr validate

record: .venv/has-core r
	$(BIN)/python -m r_compat.record tests/data/functions_r.npz

benchmark: .venv/has-dev $(if $(R_REPO),r)
	$(BIN)/python -m benchmarks.speed

accuracy: .venv/has-dev
	$(BIN)/python -m benchmarks.accuracy $(LINKAGES)

# rpy2 is built against R, so R comes first. Outside CI, the tests go on without it.
r: .venv/has-core
	@if bash .ci/install-r gtools; then $(BIN)/python -m r_compat.install; else test -z "$(CI)"; fi

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@ .venv/has-core
