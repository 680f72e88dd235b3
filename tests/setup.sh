#!/bin/sh
# Installs the compilers and tools that the tests need, on Debian 12. Quick when all is there.
# Any arguments are further Debian packages. Without conda it leaves out the newest GCC, unless
# FEATLOG_REQUIRE_NEWEST_GCC is set.
set -eu
cd "$(dirname "$0")/.."

PACKAGES="
    gcc g++ gfortran libc6-dev gcc-11 g++-11 gfortran-11
    gcc-11-plugin-dev gcc-12-plugin-dev libgmp-dev
    gcc-mipsel-linux-gnu libc6-dev-mipsel-cross gcc-12-plugin-dev-mipsel-linux-gnu
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-12-plugin-dev-aarch64-linux-gnu
    gcc-arm-none-eabi gcc-riscv64-linux-gnu
    csmith libcsmith-dev libstb-dev clang llvm git swi-prolog-nox qemu-user valgrind
    bear cmake graphviz make neovim $*
"
NEWEST_GCC="$PWD/build/gcc-newest"

fail() {
    echo "tests/setup.sh: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_debian_packages() {
    has dpkg-query || fail "this is not Debian; the tests need the equivalents of:$PACKAGES"
    missing=""
    for package in $PACKAGES; do
        dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -qx installed || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    [ "$(id -u)" -eq 0 ] || has sudo || fail "root or sudo is needed to install:$missing"
    as_root apt-get update -qq
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends $missing
}

has_newest_gcc() {
    [ -x "$NEWEST_GCC/bin/x86_64-conda-linux-gnu-gcc" ] &&
        [ -x "$NEWEST_GCC/bin/x86_64-conda-linux-gnu-g++" ] &&
        [ -x "$NEWEST_GCC/bin/x86_64-conda-linux-gnu-gfortran" ] &&
        [ -f "$NEWEST_GCC/include/gmp.h" ]
}

install_newest_gcc() {
    has_newest_gcc && return 0
    for installer in micromamba mamba conda; do
        has "$installer" || continue
        # An interrupted installation leaves a folder that the installers refuse.
        rm -rf "$NEWEST_GCC"
        mkdir -p build
        "$installer" create -q -y -p "$NEWEST_GCC" -c conda-forge \
            gcc_impl_linux-64 gxx_impl_linux-64 gfortran_impl_linux-64 gmp
        return 0
    done
    hint="it comes from conda-forge, so put micromamba, mamba or conda on PATH"
    [ -z "${FEATLOG_REQUIRE_NEWEST_GCC:-}" ] || fail "the newest GCC is required; $hint"
    echo "tests/setup.sh: left out the newest GCC; $hint" >&2
}

install_newest_gcc &
conda_job=$!
# If apt fails, a second run must not meet this one's installer.
trap wait EXIT
install_debian_packages
wait "$conda_job"
