# shellcheck shell=bash
# What the scripts share: installing what is missing, and setting up a build folder. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(build-essential meson ninja-build pkg-config libpng-dev libtiff-dev libexpat1-dev libopenjp2-7-dev
    python3)

# Installs those of the named packages that are missing. Without apt, meson says what is needed.
install_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() package as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *' installed'* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# The compute capabilities of this machine's GPUs, or else the oldest that libdwt supports: one is far quicker to
# build than all, and its PTX serves any later card. meson leaves out a card that is too old.
local_architectures() {
    local found
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | grep -xE '[0-9]+' |
        sort -nu | paste -sd,) || true
    echo "${found:-75}"
}

# configure FOLDER [MESON OPTION...]
configure() {
    local folder=$1 mode=--reconfigure output
    shift
    install_packages "${build_packages[@]}"
    [[ -f $folder/build.ninja ]] || mode=-Dgpu_architectures=$(local_architectures)
    if ! output=$(meson setup "$mode" "$@" "$folder" "$root" 2>&1); then
        echo "$output" >&2
        return 1
    fi
    sed -n 's/^.*WARNING: building/Building/p' <<<"$output" >&2
}

# install_python_tools PACKAGE==VERSION...     Into build/python-tools/, where a package that is there costs no time.
install_python_tools() {
    install_packages python3-venv
    [[ -x $root/build/python-tools/bin/pip ]] || python3 -m venv "$root/build/python-tools"
    "$root/build/python-tools/bin/pip" install -q --disable-pip-version-check "$@"
}

# Sets up build-sanitized/: clang, ASan and UBSan, and the coverage counters that the fuzzers need.
configure_sanitized() {
    install_packages check clang-14 libclang-rt-14-dev
    local redundant=-fno-sanitize=null,object-size # slow, and ASan reports the same faults
    CC=clang-14 CXX=clang++-14 configure "$root/build-sanitized" -Dcuda=disabled -Dtests=enabled -Dcli=enabled \
        -Dwerror=true -Doptimization=1 -Db_sanitize=address,undefined -Db_lundef=false \
        -Dc_args="$redundant -fsanitize-coverage=inline-8bit-counters,pc-table" -Dcpp_args="$redundant"
    export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
}
