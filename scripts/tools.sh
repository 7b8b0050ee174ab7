#!/bin/sh
# Installs whatever the build lacks into a cache: tools.sh rust | web | browsers
# The Makefile puts the cache's folders on PATH.
set -eu
cache=${TEXTONIC_CACHE:?run this through make}
conda=$cache/toolchain

has() { command -v "$1" >/dev/null 2>&1; }

has_wasm_target() {
    has rustc && [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]
}

from_conda() {
    has micromamba || return 1
    if [ -d "$conda/conda-meta" ]; then verb=install; else verb=create; fi
    micromamba "$verb" --quiet --yes --prefix "$conda" --channel conda-forge "$@" && hash -r
}

from_apt() {
    has apt-get || return 1
    if [ "$(id -u)" = 0 ]; then sudo=; else sudo=sudo; fi
    $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

from_cargo() { cargo install --locked --root "$cache/cargo" "$@"; }

give_up() {
    echo "error: $1" >&2
    exit 1
}

rust_from_conda() { from_conda rust=1.96 rust-std-wasm32-unknown-unknown=1.96; }

# Optimising it would take minutes, to save seconds of a build. Its default feature is TLS, for remote browsers.
bindgen_from_cargo() {
    from_cargo --force --no-default-features --config profile.release.opt-level=0 wasm-bindgen-cli --version "$1"
}

case $1 in
rust)
    has cargo || rust_from_conda || give_up "install Rust from https://rustup.rs"
    ;;
web)
    has_wasm_target || rust_from_conda || rustup target add wasm32-unknown-unknown ||
        give_up "install Rust from https://rustup.rs"
    has trunk || from_conda trunk || from_cargo trunk --version '^0.21'
    # The command must match the library exactly.
    bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/^version = "\(.*\)"/\1/p;}' Cargo.lock)
    [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $bindgen" ] ||
        bindgen_from_cargo "$bindgen"
    ;;
browsers)
    { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1 || rustup component add clippy rustfmt
    has npm || from_conda 'nodejs>=20' || from_apt nodejs npm || give_up "install Node.js 20 or later"
    [ -n "${CHROMIUM:-}" ] || has chromium || has google-chrome || from_apt chromium ||
        give_up "install Chromium, or set CHROMIUM to its path"
    [ -n "${FIREFOX:-}" ] || has firefox-esr || has firefox || from_apt firefox-esr ||
        give_up "install Firefox, or set FIREFOX to its path"
    parallel --version 2>/dev/null | grep -q GNU || from_apt parallel || from_conda parallel ||
        give_up "install GNU parallel"
    has shellcheck || from_apt shellcheck || from_conda shellcheck || give_up "install ShellCheck"
    python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv || give_up "install Python 3.11 or later"
    [ -x "$cache/python/bin/mypy" ] ||
        { python3 -m venv "$cache/python" && "$cache/python/bin/pip" install --quiet ruff==0.14.0 mypy==1.18.2; }
    [ -n "$(find node_modules/.package-lock.json -newer package-lock.json 2>/dev/null)" ] || npm ci --no-audit --no-fund
    ;;
esac
