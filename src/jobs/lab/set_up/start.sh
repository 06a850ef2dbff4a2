#!/bin/sh
# Installs what this lab needs, on Ubuntu or Debian.
set -eu
here=$(dirname "$0")
root=
[ "$(id -u)" = 0 ] || root=sudo

apt_install() {
    $root apt-get update -qq
    $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@"
}

