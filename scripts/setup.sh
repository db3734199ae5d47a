# Installs what is missing, and nothing else. Sourced by the other scripts; safe to run again.
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv
PATH=${ROCM_PATH:-/opt/rocm}/bin:$PATH
export HIP_PLATFORM=amd # or hipcc prefers an installed nvcc

have() { command -v "$1" >/dev/null; }

fail() {
    echo "$*" >&2
    exit 2
}

install_debian_packages() {
    if ! have apt-get; then
        echo "This is not Debian, so install the equivalents of these yourself, if they are missing: $*" >&2
        return
    fi
    missing=
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing$missing" >&2
    [ "$(id -u)" = 0 ] && as_root=env || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# Compilers, Python and ROCm, then any further Debian packages that are named.
install_system_packages() {
    have c++ || set -- "$@" build-essential
    python3 -c 'import ensurepip' 2>/dev/null || set -- "$@" python3 python3-venv
    have hipcc || set -- "$@" hipcc libamdhip64-dev libhsa-runtime-dev rocm-device-libs rocminfo
    [ $# = 0 ] || install_debian_packages "$@"
}

# An editable install into .venv, with the extras that are named. It rebuilds the C that has changed.
install_rocprofpy() {
    [ -x "$venv/bin/python" ] || python3 -m venv "$venv"
    echo "Installing rocprofpy into $venv" >&2
    "$venv/bin/python" -m pip install -q --disable-pip-version-check -e "$root${1:-}"
    # As pip does for an ordinary install. Under PYTHONDONTWRITEBYTECODE, every run would compile it anew.
    "$venv/bin/python" -m compileall -q "$root/rocprofpy"
}

# A .venv that was made from /usr/bin/python3 finds another Python in that root, and none of its packages.
use_environment_in_rocm7_root() {
    ! "$venv/bin/python" -c 'import pytest, polars' 2>/dev/null || return 0
    venv=$root/.venv-rocm7
    [ -x "$venv/bin/python" ] || /usr/bin/python3 -m venv "$venv"
    HATCH_BUILD_NO_HOOKS=true install_rocprofpy '[dev]'
}

# install_conda_packages FOLDER ARGUMENT...: into .rocm/FOLDER, from conda-forge.
install_conda_packages() {
    prefix=$root/.rocm/$1
    shift
    [ ! -e "$prefix/.complete" ] || return 0
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "No micromamba or conda on PATH, so the tests that need $* cannot run." >&2
        return
    fi
    echo "Installing $* into $prefix" >&2
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
    touch "$prefix/.complete"
}
