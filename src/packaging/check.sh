#!/usr/bin/env bash
# Installs the archive and the wheel of the folder $1 outside the checkout, and uses each as a user would.
set -Eeuo pipefail
trap 'echo "error: this check failed: $BASH_COMMAND" >&2' ERR
packages=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

check() {
    local prefix=$scratch/$1 rows
    local seed=$prefix/bin/seed

    grep -q '^\.TH seed 1' "$prefix/share/man/man1/seed.1"
    bash -ec 'source "$0"; complete -p seed' "$prefix/share/bash-completion/completions/seed" >/dev/null
    grep -q '^#compdef seed' "$prefix/share/zsh/site-functions/_seed"
    grep -q '^complete -c seed' "$prefix/share/fish/vendor_completions.d/seed.fish"

    # With no other program to be found: a header, and the four rows that hold every pair.
    printf '%s: on, off\n' a b c >model.txt
    rows=$(PATH=/nowhere "$seed" cover model.txt 2>/dev/null | wc -l)
    [ "$rows" = 5 ]

    XDG_CACHE_HOME=$scratch/cache "$seed" --app terpword --count 5 --out "$1-run" >/dev/null
    [ -s "$1-run/report.html" ]
    echo "The $1 works."
}

mkdir archive
tar --extract --file "$packages"/*.tar.gz --strip-components 1 --directory archive
check archive

python3 -m venv wheel
wheel/bin/pip install --quiet --disable-pip-version-check --no-index "$packages"/*.whl
check wheel
