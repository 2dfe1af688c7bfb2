# Every target installs what it needs into .venv. `make help` lists them.

PYTHON ?= python3
CONFIG ?=
SIM ?= icarus
BOARD ?= icebreaker
WORKLOAD ?= all
PEER_PYTHON ?= 3.13

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints constraints.txt
SYNAPSE := $(if $(CONFIG),"$(CONFIG)")
PACKAGES := sw_model hdl emulator lab

.PHONY: demo verilog sim formal bitstream test test-long lint bench help browser

demo: verilog sim ## write the Verilog, simulate it, and show the table and the figure
	@echo "The figure is build/pairing/pairing.png"

verilog: .venv/run ## write build/hebbit_synapse.v
	$(BIN)/hebbit verilog synapse $(SYNAPSE) -o build/hebbit_synapse.v

sim: .venv/run ## count pairings under cocotb; SIM=icarus, verilator or none
	$(BIN)/hebbit pairing $(SYNAPSE) --sim $(SIM) --out build/pairing

formal: .venv/dev ## verify by co-simulation, and prove the rule with SymbiYosys
	$(BIN)/hebbit verify $(SYNAPSE) --formal --out build/formal

bitstream: .venv/dev ## build the FPGA core; BOARD=icebreaker, ulx3s or arty-a7
	$(BIN)/hebbit build $(SYNAPSE) --board $(BOARD)

test: .venv/dev browser ## run the tests, under both simulators
	$(BIN)/hebbit doctor --install --sim all --compile
	$(BIN)/pytest --numprocesses auto --dist worksteal

test-long: .venv/dev ## run the slow tests: whole experiments on every back end, and more seeds
	$(BIN)/pytest --numprocesses auto --dist worksteal -m long

# mypy cannot follow the mapping of folders into `hebbit`, so it is shown links that spell it out.
lint: .venv/dev ## run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p build/mypy/hebbit
	@for package in $(PACKAGES); do ln -sfn ../../../$$package build/mypy/hebbit/$$package; done
	$(BIN)/mypy -p hebbit
	$(BIN)/lint-imports --no-logo

bench: .venv/bench .venv/brian2/ready ## time WORKLOAD=NAME (by default, all) into build/bench/
	BRIAN2_PYTHON=.venv/brian2/bin/python $(BIN)/python -m benchmarks $(WORKLOAD)

help: ## list the targets; they take CONFIG=my.toml
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

# The explorer is tested in Chromium: one on PATH, or for root Debian's, or else Playwright's own.
browser: .venv/dev
	@command -v chromium >/dev/null || if [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ]; \
	then apt-get -qq update && apt-get -qq install --no-install-recommends chromium >/dev/null; \
	else $(BIN)/playwright install chromium; fi

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/run: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/run

.venv/bench: .venv/dev
	$(INSTALL) --editable '.[bench]'
	@touch $@

# Brian2 needs a newer Python than hebbit does, so it has an environment of its own.
.venv/brian2/ready: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(PEER_PYTHON) .venv/brian2
	$(BIN)/uv pip install --quiet --python .venv/brian2/bin/python brian2==2.11.0 setuptools
	@touch $@
