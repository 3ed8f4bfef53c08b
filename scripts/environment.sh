#!/usr/bin/env bash
# Prints the path of a Python that has requirements.txt and tfmd, installing them where they are
# missing: into the active virtual environment, or else into .venv. With --light, it installs only
# what prediction needs.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
environment=${VIRTUAL_ENV:-$root/.venv}
python=$environment/bin/python

# venv writes its activate script last.
if [ ! -x "$python" ] || { [ -z "${VIRTUAL_ENV:-}" ] && [ ! -f "$environment/bin/activate" ]; }; then
  for candidate in ${PYTHON:-python3.11 python3.12 python3.13 python3 python} ""; do
    if [ -z "$candidate" ]; then
      echo "error: tfmd needs Python 3.11, 3.12 or 3.13; install one, or name it in PYTHON" >&2
      exit 1
    fi
    supported='import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))'
    "$candidate" -c "$supported" 2>/dev/null && break
  done
  echo "Creating $environment" >&2
  "$candidate" -m venv "$environment"
fi

stamp=$environment/tfmd-installed
wanted=$({ echo "$root"; cat "$root/requirements.txt" "$root/pyproject.toml"; } | cksum)
packages=(-r "$root/requirements.txt" -e "$root") size="3.5 GB"
installed=$(cat "$stamp" 2>/dev/null || true)
if [ "${1:-}" = --light ] && [ "$installed" != "$wanted" ]; then
  packages=(-c "$root/requirements.txt" -e "$root") size="300 MB" wanted="light $wanted"
fi
if [ "$installed" != "$wanted" ]; then
  echo "Installing into $environment (about $size)" >&2
  # pip would take a package for installed that it was killed in the middle of.
  begun=$environment/tfmd-installing
  [ -f "$begun" ] || touch "$begun"
  for record in "$environment"/lib/python*/site-packages/*.dist-info; do
    if [ "$record" -nt "$begun" ] && [ ! -f "$record/INSTALLER" ]; then
      rm -r "$record"
    fi
  done
  "$python" -m pip --version >/dev/null 2>&1 || "$python" -m ensurepip >&2
  "$python" -m pip install --no-compile "${packages[@]}" >&2
  echo "$wanted" >"$stamp"
  rm "$begun"
fi
echo "$python"
