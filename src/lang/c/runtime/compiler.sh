#!/bin/sh
# Stands in for the compiler of the same name, to which `real/` beside it has a link.
# It records the call, and adds what a build with faults in it needs.
real=$(readlink "${0%/*}/real/${0##*/}")
PATH=$SEED_PATH
if [ -n "$SEED_RECORDS" ]; then
    printf '%s\0' "$(pwd -P)" "$real" "$@" >"$(mktemp "$SEED_RECORDS/XXXXXXXX")"
fi
# A question such as `cc -v` would become a link.
case " $* " in
*" -o"* | *.[co]" "*)
    exec "$real" "$@" ${SEED_QUIET:+-w} ${SEED_FORKS:+-u__seed_slot} ${SEED_RUNTIME:+"-L$SEED_RUNTIME" -lseed_runtime}
    ;;
esac
exec "$real" "$@"
