#!/usr/bin/env bash
# Installs the package without its extras, from a git URL, into a new environment outside the
# clone, and checks that it predicts, stays small, and says how to add training.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$("$root/scripts/environment.sh")
limit_mb=345
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

fail() {
  echo "error: $*" >&2
  exit 1
}

# A repository of the files as they are now, so that this works in an unpacked archive too.
git init --quiet source
cp -RP "$root"/{.gitignore,pyproject.toml,README.md,LICENSE,experiments.conf,tfmd} source
git -C source add .
git -C source -c user.name=check -c user.email= -c commit.gpgsign=false commit --quiet -m check
"$python" -m venv environment
environment/bin/python -m pip install --quiet "git+file://$work/source"
echo "Ada sold her bicycle." >story.txt
found=$(environment/bin/tfmd predict story.txt --to text)
[[ $found == "[Ada|person] sold "* ]] || fail "the light install: found $found"
found=$(environment/bin/tfmd entities story.txt)
[[ $found == *"story,0,Ada,,person,2,"* ]] || fail "the light install: listed $found"
environment/bin/tfmd predict story.txt -o page.html
grep -q '"text":"Ada sold her bicycle' page.html || fail "the light install: the page lacks the text"
rm page.html
refusal=$(environment/bin/tfmd train biaffine_gum 2>&1 || true)
[[ $refusal == *"pip install '.[train]'"* ]] || fail "the light install: training said: $refusal"
refusal=$(environment/bin/tfmd predict story.txt --model english-large 2>&1 || true)
[[ $refusal == *"pip install '.[train]'"* ]] || fail "the light install: english-large said: $refusal"
size_mb=$(du -sm environment | cut -f1)
((size_mb < limit_mb)) || fail "the light install: takes $size_mb MB, and the limit is $limit_mb"
echo "the light install: predicts, in $size_mb MB"
