PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q

.PHONY: demo test lint test-slow test-agents test-hosts bench screenshots tmux

demo: .venv/product tmux
	$(BIN)/forge-tui demo $(if $(shell test -t 0 && echo terminal),,--headless)

test: .venv/tools tmux
	$(PYTEST) -n auto --dist worksteal

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: .venv/tools tmux
	.ci/install-go
	.ci/install-typescript
	$(PYTEST) -n auto --dist worksteal -m 'slow and not real_agents and not real_hosts'

test-agents: .venv/tools tmux
	.ci/install-agents
	$(PYTEST) -m real_agents

test-hosts: .venv/tools tmux
	.ci/install-hosts
	$(PYTEST) -m real_hosts

bench: .venv/tools tmux
	$(BIN)/python -m tests.bench

screenshots: .venv/tools tmux
	$(BIN)/python -m tests.cockpit.screenshots

tmux:
	@.ci/install-package tmux

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "forge-tui needs Python 3.11 or newer. Install it, or set PYTHON." >&2; exit 2; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/install-package python3-venv ensurepip
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/product
