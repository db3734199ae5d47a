# Installs what is missing, and nothing else. Sourced by the other scripts; safe to run again.
root=$(cd "$(dirname "$0")/.." && pwd)
in_rocm7_root=${ROCPROFPY_IN_ROCM7_ROOT:-}
# That root has a Python of its own, which a virtual environment from outside need not suit.
venv=$root/.venv${in_rocm7_root:+-rocm7}
PATH=${ROCM_PATH:-/opt/rocm}/bin:$PATH
export HIP_PLATFORM=amd # or hipcc prefers an installed nvcc

have() { command -v "$1" >/dev/null; }

# is_among WORD WORDS...
is_among() {
    wanted=$1
    shift
    printf '%s\n' "$@" | grep -qxFe "$wanted"
}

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
    [ -x "$venv/bin/python" ] || "${in_rocm7_root:+/usr/bin/}python3" -m venv "$venv"
    echo "Installing rocprofpy into $venv" >&2
    "$venv/bin/python" -m pip install -q --disable-pip-version-check -e "$root${1:-}"
    # As pip does for an ordinary install. Under PYTHONDONTWRITEBYTECODE, every run would compile it anew.
    "$venv/bin/python" -m compileall -q "$root/rocprofpy"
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

install_test_tools() {
    # Debian's hipcc is too old for gfx942, which clang-19 compiles with conda-forge's device libraries.
    (
        install_conda_packages 6.3.3 rocr-runtime=6.3.3 hip-runtime-amd=6.3.3
        install_conda_packages device-libs --no-deps rocm-device-libs=6.4.3
    ) &
    conda_job=$!
    install_system_packages chromium clang-19 clang-tools-19 libopenmpi-dev librocprim-dev librocrand-dev \
        libomp-19-dev libtrilinos-kokkos-dev lld-19 llvm-19 mpich nodejs openmpi-bin otf2-tools
    install_rocprofpy '[dev]'
    wait $conda_job
}

install_other_pythons() {
    install_conda_packages python-oldest python=3.10
    install_conda_packages python-newest 'python>=3.14'
}

# These two run in ROCm 7's root.
install_rocm7_test_tools() {
    install_debian_packages libkokkos-dev libopenmpi-dev nodejs openmpi-bin python3-dev python3-venv
    HATCH_BUILD_NO_HOOKS=true install_rocprofpy '[dev,triton]'
}

install_large_libraries() {
    install_debian_packages libamd-smi-dev libggml0-backend-hip libhipblaslt1 libhipcub-dev libhipfft0 \
        libmiopen1 librccl-dev librocblas-dev librocfft0 librocprofiler-register-0 librocsolver-dev \
        librocsparse-dev librocthrust-dev llama.cpp-tools
    apt-get clean
    "$venv/bin/python" -m pip install -q --disable-pip-version-check -r "$root/tests/libraries/requirements.txt"
}
