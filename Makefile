PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
# Stories spend much of their time waiting, so even two cores keep four workers busy.
JOBS ?= 4
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q
# The tests that lean hardest on git, tmux, the sandbox and file permissions.
NEWEST := tests/stories/test_recovery.py tests/unit/test_own_worktrees.py tests/unit/tmux \
	-k 'not (linked or released or beside or cockpits or between_daemons or remedy or reinstalled)'

.PHONY: demo test lint test-slow test-newest test-agents test-hosts faults bench screenshots tmux ready

demo: .venv/product tmux
	$(BIN)/forge-tui demo $(if $(shell test -t 0 && echo terminal),,--headless)

test: ready
	$(PYTEST) -n $(JOBS) --dist worksteal

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: ready
	.ci/install-go
	.ci/install-typescript
	.ci/install-javascript
	$(PYTEST) -n auto --dist worksteal -m 'slow and not real_agents and not real_hosts'

test-newest: ready
	.ci/test-newest -n $(JOBS) --dist worksteal -m '' $(NEWEST)

test-agents: ready
	.ci/install-agents
	$(PYTEST) -n 2 --dist worksteal -m real_agents

test-hosts: ready
	.ci/install-hosts
	.ci/install-package openssh-server /usr/sbin/sshd
	$(PYTEST) -n 2 --dist worksteal -m real_hosts

bench: ready
	$(BIN)/python -m tests.bench

faults: ready
	$(BIN)/python -m tests.stories.faults.fault_run

screenshots: ready
	$(BIN)/python -m tests.cockpit.screenshots

# Tests start hundreds of interpreters. Under PYTHONDONTWRITEBYTECODE each would compile the package again.
ready: .venv/tools tmux
	@$(BIN)/python -m compileall -q forge_tui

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
