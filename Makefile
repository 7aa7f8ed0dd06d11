PYTHON ?= python3
export PYANNOTE_METRICS_ENABLED = false
export ORT_DISABLE_TELEMETRY = 1

.PHONY: demo test test-oldest-pyannote lint

demo: .venv-demo/installed
	.venv-demo/bin/eigenturn diarize recipes/demo/synthetic_conversation.opus

test: .venv/installed
	.venv/bin/pytest

# 4.0 has no tracer for the telemetry test to replace, and other options for `pyannote-audio optimize`.
test-oldest-pyannote: .venv/installed
	.venv/bin/pip install --quiet --no-deps --upgrade --target .venv/oldest pyannote.audio==4.0.3
	PYTHONPATH=.venv/oldest .venv/bin/pytest tests/pyannote -k "not telemetry and not own_commands"

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
