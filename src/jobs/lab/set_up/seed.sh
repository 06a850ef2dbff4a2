for archive in "$here"/seed-*-"$(uname -m)"-linux.tar.gz; do
    if [ -f "$archive" ]; then
        $root tar -xf "$archive" --no-same-owner --strip-components 1 -C /usr/local
    fi
done
if ! command -v seed >/dev/null; then
    echo "$here has no archive of seed for $(uname -m); ask your instructor for one" >&2
    exit 1
fi
seed --version
