#!/bin/sh
# Runs a command without privileges, in a network that has only loopback. Root becomes user 65534.
# Needs Linux, with unshare, setpriv and ip.
set -eu

case ${1-} in
--enter)
    shift
    ip link set lo up
    if [ "$(id -u)" = 0 ]; then
        set -- --reuid=65534 --regid=65534 --clear-groups sh "$0" --check "$@"
    else
        set -- sh "$0" --check "$@"
    fi
    exec setpriv --inh-caps=-all --ambient-caps=-all --no-new-privs "$@"
    ;;
--check)
    shift
    if [ "$(id -u)" = 0 ] || [ "$(ip -brief link show up | cut -d ' ' -f 1)" != lo ]; then
        echo "$0: this is still root, or has more network than loopback" >&2
        exit 1
    fi
    exec "$@"
    ;;
esac

if [ "$(id -u)" = 0 ]; then
    exec unshare --net sh "$0" --enter "$@"
fi
exec unshare --net --map-current-user --keep-caps sh "$0" --enter "$@"
