import pytest

from rocprofpy.binaries._names import as_text, base_name, demangle


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z5saxpyifPKfPf.kd", "saxpy(int, float, float const*, float*)"),
        ("_Z4halfIDF16_EvT_.kd", "void half<_Float16>(_Float16)"),
        ("f.kd", "f"),
        ("_Zbroken.kd", "_Zbroken"),
    ],
)
def test_demangling(symbol, name):
    assert demangle(symbol) == name


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("saxpy(int, float*)", "saxpy"),
        ("void a::b::sort<c::d<int, 4>, void (*)(int)>(int*) [clone .kd]", "sort"),
        ("(anonymous namespace)::fill(float*)", "fill"),
        ("plain", "plain"),
        ("(unknown kernel)", "(unknown kernel)"),
    ],
)
def test_base_name(name, base):
    assert base_name(name) == base


def test_bytes_that_are_not_utf8_stay_readable():
    assert as_text(b"caf\xe9") == "caf\\xe9"
