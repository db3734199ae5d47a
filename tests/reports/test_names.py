import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.result_files import SAXPY

from rocprofpy.binaries._short_names import is_shown_as, looks_like_a_name
from rocprofpy.views._labels import fitted, short_name, short_names

ELEMENTWISE = (
    "void at::native::elementwise_kernel_manual_unroll<128, 8, at::native::gpu_kernel_impl_nocast<{}>"
    "(at::TensorIteratorBase&)::{{lambda(int, bool)#1}}>(int)"
)
TENSILE = (
    "Cijk_Alik_Bljk_B_BS_BH_Bias_HA_S_SAV_UserArgs_{}_MI16x16x1_SN_LDSB1_AFC1_WSGRA0_WSGRB0_WS64_WG32_8_1"
)
LONG_NAMES = {
    "copy": ELEMENTWISE.format("at::native::direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}"),
    "add": ELEMENTWISE.format("at::native::CUDAFunctor_add<c10::BFloat16> "),
    "neg": ELEMENTWISE.format("at::native::neg_kernel_cuda(at::TensorIteratorBase&)::{lambda()#2}"),
    "MT256x128x64": TENSILE.format("MT256x128x64"),
    "MT256x224x32": TENSILE.format("MT256x224x32"),
}


@pytest.mark.parametrize(
    ("name", "short"),
    [
        (SAXPY, "saxpy"),
        ("void a::b::run<float, 256u>(a::Args<float>)", "run<float,256u>"),
        ("void (anonymous namespace)::k<std::pair<int, int> >(int)", "k<pair<int,int>>"),
        (
            "void at::each<4, at::Add<at::Wrapped<at::Deep<long long> > >, at::Array<char*, 3> >(int)",
            "each<4,Add<Wrapped>,Array<char*,3>>",
        ),
        ("void launch<ns::fill(int)::{lambda(int)#1}>(int)", "launch<fill>"),
        ("void apply<&(plus(float, float)), float>(float*)", "apply<&plus,float>"),
        ("Cijk_" + "x" * 100 + "_WG32", "Cijk_" + "x" * 20 + "..." + "x" * 7 + "_WG32"),
        ("evil\x1b[2J", r"evil\x1b[2J"),
    ],
)
def test_short_names(name, short):
    assert short_name(name, 40) == short


def test_overloads_stay_apart():
    assert short_names(["k(int)", "k(float)", "other(int)"], 40) == ["k(int)", "k(float)", "other"]


@pytest.mark.parametrize("width", [50, 78, 100])
def test_long_names_keep_what_tells_them_apart(width):
    shown = short_names(list(LONG_NAMES.values()), width)
    assert [word in text for word, text in zip(LONG_NAMES, shown, strict=True)] == [True] * 5, shown
    assert max(map(len, shown)) <= width
    for text, name in zip(shown, LONG_NAMES.values(), strict=True):
        assert [other for other in LONG_NAMES.values() if is_shown_as(text, other)] == [name]


def test_a_name_also_differs_from_those_that_are_not_shown():
    assert short_names(["k(int)"], 40, others=["k(float)", "kk(int)"]) == ["k(int)"]


def test_a_name_is_not_shown_by_a_form_that_another_has_too():
    names = ["void k<Op<float> >()", f"void k<Op<{'Long' * 20}, double> >()"]
    shown = short_names(names, 40)
    assert [[name for name in names if is_shown_as(text, name)] for text in shown] == [names[:1], names[1:]]


def test_long_ranges_stay_apart():
    first, second = fitted([f"{'outer ' * 9}> layer {n} > {'inner ' * 9}" for n in (17, 18)], 40)
    assert ("17" in first, "18" in second, len(first) <= 40) == (True, True, True)


def template(arguments):
    return f"ns::Of<{', '.join(arguments)} >"


WORDS = st.sampled_from(["a", "ab", "1", "16", "long_argument_name_" * 3, "ns::T", "char**", "&(f(int))"])
TYPES = st.recursive(WORDS, lambda inner: st.lists(inner, min_size=1, max_size=3).map(template), max_leaves=6)


@given(st.lists(st.tuples(TYPES, WORDS), max_size=6, unique=True), st.integers(20, 80))
def test_any_names_stay_different_and_each_works_as_a_filter(parts, width):
    names = [f"void k<{argument}>({parameter})" for argument, parameter in parts]
    shown = short_names(names, width)
    assert len(set(shown)) == len(names)
    assert all(map(is_shown_as, shown, names))
    assert all(map(looks_like_a_name, shown))


@pytest.mark.parametrize(
    ("shown", "name", "matches"),
    [
        ("^fill$", "fill(int*)", True),
        ("^fill$", "fill_twice(int*)", False),
        ("tuned #1a2b", "tuned", True),
        ("k<1>", "void k<2, 1>()", False),
        ("...", "k", False),
    ],
)
def test_a_shown_name_leads_back_to_its_kernel(shown, name, matches):
    assert is_shown_as(shown, name) == matches
