PYTHON ?= python3
BIN := .venv/bin
TSC := npx --yes --package typescript@5.9 tsc

# Fast tests of every layer, from the solvers to the pages.
QUICK := $(addprefix tests/, constraints metrics optim datasets/test_formats.py \
	methods/test_baselines.py methods/test_gradients.py methods/test_lmnn.py \
	reading/test_text.py runs/test_link.py runs/test_task_scores.py compare/test_plan.py \
	studies/test_ustatistics.py export/test_tables.py classroom/test_store.py player \
	serving/test_jobs.py serving/test_queue.py pages/test_playground.py ui \
	site/test_manual.py)

.PHONY: run site test test-quick test-core test-browser test-site lint docs bench

run: .venv/installed  ## Serve the app. Options go in ARGS, as in ARGS="--port 9000".
	$(BIN)/mlviz $(ARGS)

site: .venv/installed  ## Write the static site to build/site. It needs Node.js.
	$(BIN)/mlviz site build/site $(ARGS)

test: .venv/installed-dev  ## Run every test, those in a browser included.
	$(MAKE) --jobs 2 --keep-going test-core test-browser test-site

test-quick: .venv/installed-dev  ## Run some tests of every layer, without a browser.
	$(BIN)/python -m pytest -q $(QUICK) $(ARGS)

# The browser tests wait half of the time. The others take what they leave.
test-core: .venv/installed-dev
	nice -n 19 $(BIN)/python -m pytest -q --ignore tests/browser --ignore tests/site/built -n auto --maxprocesses 4 $(ARGS)

test-browser: .venv/installed-dev
	$(BIN)/python -m pytest -q tests/browser $(ARGS)

test-site: .venv/installed-dev
	$(BIN)/python -m pytest -q tests/site/built $(ARGS)

lint: .venv/installed-dev  ## Check style and types. The JavaScript check needs Node.js.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(TSC) --project jsconfig.json

docs: .venv/installed-dev  ## Rewrite docs/knobs.md, the lab notebooks and the README's animation.
	$(BIN)/python -m mlviz.manual docs/knobs.md
	$(BIN)/python -m mlviz.programming.lab data/notebooks
	$(BIN)/python -m benchmarks.animation docs/playground.webp

bench: .venv/installed-dev  ## Measure the figures of docs/performance.md.
	$(BIN)/python -m benchmarks.player
	$(BIN)/python -m benchmarks.site
	$(BIN)/python -m benchmarks.showcases
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.pages
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.upload
	$(BIN)/python -m benchmarks.sweep
	$(BIN)/python -m benchmarks.estimate
	$(BIN)/python -m benchmarks.classroom
	$(BIN)/python -m benchmarks.grading
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.contrastive
	$(BIN)/python -m benchmarks.mislabelled contrastive digits
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.transfer
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.nca
	$(BIN)/python -m benchmarks.news20
	$(BIN)/python -m benchmarks.peers

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "mlviz needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	@$(PYTHON) -c 'import platform, sys; sys.exit("On an Intel Mac, mlviz needs Python 3.11 to 3.13. Name one, as in: make run PYTHON=python3.13" if (sys.platform, platform.machine()) == ("darwin", "x86_64") and sys.version_info >= (3, 14) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --prefer-binary --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --prefer-binary --editable '.[dev]'
	touch $@ .venv/installed
