PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The cluster tests spend half of their time in the tool's real waits, so four workers keep two cores busy.
WORKERS ?= 4
PYTEST := $(BIN)/pytest -q -n $(WORKERS) --dist=worksteal
# pip compiles nothing, since most of the Kubernetes client is never imported. So Python has to keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo playground test lint test-sweeps test-oldest test-oldest-client test-shipping test-olm test-node mutations bench bench-saved bench-growth bench-preflight bench-catalog docs

demo: $(VENV)/.demo
	@$(BIN)/python -m tools.demo

playground: $(VENV)/.demo
	@$(BIN)/python -m tools.demo --keep

test: lint
	$(PYTEST) -m 'not sweep'

test-sweeps: $(VENV)/.dev
	$(PYTEST) -m sweep

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test-oldest: $(VENV)/.dev
	KUBERNETES_VERSION=1.29 $(PYTEST) tests/cluster

# The other targets have the newest Kubernetes client. The command does not use it, so the library's tests are enough.
test-oldest-client: $(VENV)/.dev $(VENV)/oldest-client
	PYTHONPATH=$(VENV)/oldest-client $(PYTEST) -m 'not sweep' tests/pure/test_library.py tests/cluster/test_library_client.py tests/cluster/test_testing.py

$(VENV)/oldest-client: | $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --target $@ 'kubernetes==31.0.0'

# Needs root, and Debian's buildah, debootstrap, prometheus and prometheus-pushgateway.
test-shipping: $(VENV)/.dev
	$(BIN)/pytest -q tests/shipping

# Needs root, and the folders that OLM_BIN, OLM_CRDS and OLM_V1_CRDS name. See docs/testing.md.
test-olm: $(VENV)/.olm
	@test -n "$$OLM_BIN" || { echo "OLM_BIN is not set. Set it to a folder that holds OLM's programs. See docs/testing.md." >&2; exit 1; }
	$(PYTEST) tests/olm

# Needs root, cgroup v1, and Debian's containerd, runc, containernetworking-plugins, buildah and debootstrap.
test-node: $(VENV)/.dev
	$(BIN)/python -m tests.node

mutations: $(VENV)/.dev
	$(BIN)/python -m tools.mutations.run

bench: $(VENV)/.demo
	$(BIN)/python -m tools.bench.cluster

bench-saved: $(VENV)/.demo
	$(BIN)/python -m tools.bench.saved

bench-growth: $(VENV)/.demo
	$(BIN)/python -m tools.bench.growth
	$(BIN)/python -m tools.bench.crowds

bench-preflight: $(VENV)/.demo
	$(BIN)/python -m tools.bench.preflight

# OPM names an opm binary to compare with.
bench-catalog: $(VENV)/.demo
	$(BIN)/python -m tools.bench.catalog

docs: $(VENV)/.demo
	$(BIN)/python -m tools.generated_docs
	$(BIN)/python -m tools.generated_chart

$(VENV)/.demo $(VENV)/.dev $(VENV)/.olm: $(VENV)/.%: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("olm-repair needs Python 3.11 or later; set PYTHON=" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --editable '.[$*]'
	@touch $@
