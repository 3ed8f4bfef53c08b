# Each target installs what it needs first.
.PHONY: demo test lint check-install check-encoders check-torch check-spark check-labelstudio check-inception check-corenlp check-graphs docs

demo:
	@python=$$(scripts/environment.sh --light) && "$$python" -m tfmd predict --to text --text \
		"Ada Byrne sold her bicycle to the owner of the old mill on Friday. He rode it to Galway, where his sister runs a bakery."

# Without cached bytecode, each process that imports TensorFlow spends 15 seconds compiling it.
test:
	@python=$$(scripts/environment.sh) && PYTHONDONTWRITEBYTECODE= "$$python" -m pytest -n auto

lint:
	@python=$$(scripts/environment.sh) && bin=$$(dirname "$$python") && set -x \
		&& "$$bin/ruff" check . && "$$bin/ruff" format --check . \
		&& "$$bin/mypy" && "$$bin/lint-imports"

check-install:
	@scripts/check_install.sh

check-encoders:
	@python=$$(scripts/environment.sh) && "$$python" -m pytest -m encoders

check-torch:
	@scripts/check_torch.sh

check-spark check-labelstudio check-inception check-corenlp check-graphs:
	@scripts/check_tool.sh $(@:check-%=%)

docs:
	@python=$$(scripts/environment.sh) && "$$python" scripts/make_docs.py
