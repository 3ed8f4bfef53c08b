#!/usr/bin/env bash
# Runs the tests that need PyTorch. It takes several GB, so it is kept apart from the environment.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$("$root/scripts/environment.sh")
target=$root/build/torch
if [ ! -f "$target/installed" ]; then
  rm -rf "$target"
  "$python" -m pip install --quiet --no-compile --target "$target" -c "$root/requirements.txt" torch
  touch "$target/installed"
fi
cd "$root"
PYTHONPATH=$target exec "$python" -m pytest -m torch tests/nn/test_bert.py
