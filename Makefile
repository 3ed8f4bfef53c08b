# Each target installs what it needs first.
.PHONY: test lint check-install

test:
	@python=$$(scripts/environment.sh) && "$$python" -m pytest

lint:
	@python=$$(scripts/environment.sh) && bin=$$(dirname "$$python") && set -x \
		&& "$$bin/ruff" check . && "$$bin/ruff" format --check . \
		&& "$$bin/mypy" && "$$bin/lint-imports"

check-install:
	@scripts/check_install.sh
