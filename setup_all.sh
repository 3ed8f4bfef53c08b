#!/usr/bin/env bash
# Installs what is missing, then prepares data/ in the working folder. Options: --help.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
python=$("$root/scripts/environment.sh")
PYTHONPATH="$root${PYTHONPATH:+:$PYTHONPATH}" exec "$python" -m tfmd setup "$@"
