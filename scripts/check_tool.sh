#!/usr/bin/env bash
# Runs the tests against a real spark, labelstudio or corenlp, inception's Java libraries,
# or the schemas of graphs.
# Each takes minutes and up to 1 GB, so it is installed apart from the environment, in build/.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tool=${1:?name spark, labelstudio, inception, corenlp or graphs}
python=${TFMD_PYTHON:-$("$root/scripts/environment.sh")}
target=$root/build/$tool

need() {
  command -v "$1" >/dev/null || {
    echo "error: this check needs $1 on the PATH; install $2" >&2
    exit 1
  }
}

install() {
  case $tool in
  spark) "$python" -m pip install --quiet --target "$target/modules" "pyspark==${SPARK_VERSION:-4.3.0}" ;;
  labelstudio)
    "$python" -m venv "$target/environment"
    "$target/environment/bin/python" -m pip install --quiet label-studio==1.23.2
    "$python" -m pip install --quiet --target "$target/modules" -c "$root/requirements.txt" playwright
    ;;
  inception)
    mvn --quiet --batch-mode -f "$root/tests/uima/pom.xml" dependency:copy-dependencies \
      -DoutputDirectory="$target/jars" -DmarkersDirectory="$target/markers"
    ;;
  graphs)
    mvn --quiet --batch-mode dependency:copy -Dartifact=org.jgrapht:jgrapht-io:1.5.2 \
      -DoutputDirectory="$target"
    ;;
  corenlp) mkdir -p "$target" ;; # tfmd fetches it, as it does for a user
  esac
}

case $tool in
spark) need java "Java 17 or 21" && target=$target-${SPARK_VERSION:-4.3.0} ;;
labelstudio) need chromium Chromium ;;
inception) need java "a JDK, 17 or later" && need mvn Maven ;;
graphs) need mvn Maven ;;
corenlp) need java "a JDK, 11 or later" ;;
*) echo "error: there is no check of '$tool'; name spark, labelstudio, inception, corenlp or graphs" >&2 && exit 1 ;;
esac
if [ ! -f "$target/installed" ]; then
  rm -rf "$target"
  install
  touch "$target/installed"
fi
cd "$root"
export PYTHONPATH=$root:$target/modules TFMD_TEST_TOOL=$target
exec "$python" -m pytest -m "$tool" tests/*/"test_real_$tool.py" "${@:2}"
