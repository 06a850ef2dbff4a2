#!/usr/bin/env bash
# Builds an archive and a wheel into target/dist, from one release build.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools=$PWD/target/dist-tools
work=$PWD/target/dist-work
out=$PWD/target/dist

install_tools() {
    [ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir -r src/packaging/requirements.txt
    export PATH=$tools/bin:$PATH
    export CARGO_ZIGBUILD_CACHE_DIR=$tools/cache ZIG_GLOBAL_CACHE_DIR=$tools/cache/zig
}

# Zig links against glibc 2.17, whichever this system has. maturin checks that against the wheel's tag.
build_wheel() {
    maturin build --release --locked --strip --bindings bin --zig --compatibility manylinux2014 \
        --auditwheel check --out "$work"
    wheel unpack --dest "$work/wheel" "$work"/*.whl
}

# Writes the man page and the completions of the program $1 into the folder $2.
write_share() {
    mkdir -p "$2"/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
    "$1" man >"$2/man/man1/seed.1"
    "$1" completions bash >"$2/bash-completion/completions/seed"
    "$1" completions zsh >"$2/zsh/site-functions/_seed"
    "$1" completions fish >"$2/fish/vendor_completions.d/seed.fish"
}

# Most of the libraries in the program ask that their notices go with each copy of it.
write_licences() {
    mkdir -p "$1"
    cp LICENSE-* "$1"
    cargo vendor --quiet --locked --versioned-dirs "$work/crates" >/dev/null
    cargo tree --locked --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p} {l}' |
        tail -n +2 | sort -u | while read -r name version licence; do
        printf '\n======== %s %s: %s\n\n' "$name" "$version" "$licence"
        find "$work/crates/$name-${version#v}" -maxdepth 1 -type f \
            \( -iname '*licen[cs]e*' -o -iname 'copy*' -o -iname 'notice*' \) -print0 | sort -z | xargs -0r cat
    done >"$1/THIRD-PARTY-LICENSES"
}

if [ "$(uname)" != Linux ]; then
    echo "error: packages are built only on Linux; here, use 'make install'" >&2
    exit 2
fi
rm -rf "$work" "$out"
mkdir -p "$work" "$out"
install_tools
build_wheel

unpacked=$(echo "$work"/wheel/*)
data=$(echo "$unpacked"/*.data)
seed=$data/scripts/seed
write_share "$seed" "$data/data/share"
write_licences "$data/data/share/doc/seed"
cp README.md "$data/data/share/doc/seed"
cp -R docs "$data/data/share/doc/seed"
wheel pack --dest-dir "$out" "$unpacked"

# The archive has the layout that the wheel installs, so it too can be unpacked over a prefix.
name=$("$seed" --version | tr ' ' -)-$(uname -m)-linux
install -D "$seed" "$work/$name/bin/seed"
cp -R "$data/data/share" "$work/$name"
tar --create --gzip --owner=0 --group=0 --file "$out/$name.tar.gz" --directory "$work" "$name"
ls "$out"/*
