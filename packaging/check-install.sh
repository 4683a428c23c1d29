#!/usr/bin/env bash
# usage: check-install.sh CMAKE BUILD_DIR
# Installs, moves the installation, and uses each part of it from another folder.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# By component, which leaves the install_manifest.txt of a real installation alone.
for component in Unspecified tracer; do
    "$1" --install "$2" --prefix "$scratch/first" --component "$component" >/dev/null
done
prefix=$scratch/moved
mv "$scratch/first" "$prefix"
cd "$scratch"
export PATH=$prefix/bin:$PATH XDG_CACHE_HOME=$scratch/cache
unset DISPLAY WAYLAND_DISPLAY

[[ -z $(grep -rlF "$scratch/first" "$prefix" || true) ]]
corelane report "$prefix/share/corelane/sample/pipeline.trace" -o report.html
corelane table locks "$prefix/share/corelane/sample/thumbnails.data" | grep cache_lock
grep -q 'image/svg' report.html
zgrep -qF -e '\-\-cgroup DIR' "$prefix/share/man/man1/corelane.1.gz"

source "$prefix/share/bash-completion/completions/corelane"
completions() {
    COMP_WORDS=(corelane "$@")
    COMP_CWORD=$#
    _corelane corelane
    echo "${COMPREPLY[*]}"
}
[[ $(completions summ) == summary ]]
[[ $(completions table threa) == threads ]]
[[ $(completions record --dur) == --duration ]]
[[ $(completions summary --format '') == 'text csv json' ]]
[[ $(completions summary --schedule sim) == simulated ]]
[[ $(completions summary --jobs '') == '' ]]

read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name ppamltracer.pc)") pkg-config --cflags --libs ppamltracer)
cc "$prefix/share/doc/ppamltracer/phases.c" "${flags[@]}" -pthread -o phases
