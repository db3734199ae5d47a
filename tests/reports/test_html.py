from dataclasses import replace

import pytest
from lxml import html
from support.browser import run_in_browser
from support.profiles import GPU, dispatch, make_process, make_profile
from support.result_files import arithmetic, launch, write_run

from rocprofpy.analysis._roofline import peaks_of
from rocprofpy.output import OutputFiles
from rocprofpy.views.html._page import HtmlWriter

HOSTILE = '</script><img src=x onerror="document.title=1">&amp;'
DRIVER = """
  const names = () => all("#kernels td.name").map((cell) => cell.textContent);
  const sort = (title) => (all("th button").find((own) => own.textContent === title).click(), names());
  const shown = () => all("article").filter((own) => own.offsetHeight)
    .map((own) => own.firstElementChild.innerText);
  Object.assign(seen, { first: names(), firstShown: shown(), grid: sort("Grid"), gridAgain: sort("Grid") });
  seen.name = sort("Kernel");
  seen.unknownLast = [sort("GB/s").at(-1), sort("GB/s").at(-1)];
  all('tr[data-kernel="2"] td')[1].click();
  Object.assign(seen, { shown: shown(), dot: all("circle.chosen").map((own) => own.dataset.kernel) });
  seen.loaded = frames[0].performance.getEntriesByType("resource").length + all("img").length;
"""


def work(fused):
    return {
        "SQ_WAVES": 2,
        "SQ_INSTS_VALU": 90,
        "SQ_INSTS_SALU": 10,
        "FETCH_SIZE": 3,
        "WRITE_SIZE": 1,
    } | arithmetic("F32", fused)


@pytest.fixture
def page(cli, tmp_path):
    def page(*launches, **options):
        cli("report", write_run(tmp_path / "run", *launches, **options), "-f", "html", "--force")
        return html.parse(tmp_path / "report_results.html").getroot()

    return page


def text_of(page, key):
    return " ".join(" ".join(page.get_element_by_id(key).itertext()).split())


def test_in_a_browser_the_table_sorts_a_row_opens_and_names_stay_text(page, tmp_path):
    page(
        launch("slow", ns=3000, grid=900 * 256, **work(64)),
        launch("fast", ns=2000, grid=10000 * 256, **work(640)),
        launch(
            HOSTILE,
            ns=1000,
            grid=256,
            SQ_WAVES=1,
        ),
    )
    seen = run_in_browser(tmp_path, DRIVER)
    odd = seen["first"][2]
    assert seen == {
        "first": ["slow", "fast", odd],
        "firstShown": ["slow"],
        "grid": ["fast", "slow", odd],
        "gridAgain": [odd, "slow", "fast"],
        "name": [odd, "fast", "slow"],
        "unknownLast": [odd, odd],
        "shown": ["fast"],
        "dot": ["2"],
        "loaded": 0,
    }


def test_names_and_warnings_never_become_markup(tmp_path):
    process = make_process([dispatch(1, HOSTILE, scratch_bytes=4)], {HOSTILE: [[1]]})
    files = OutputFiles(tmp_path / "out")
    HtmlWriter().write(make_profile(process, command=[HOSTILE], warnings=[HOSTILE]), files)
    page = html.parse(files.written[0]).getroot()
    assert (len(page.findall(".//script")), page.findall(".//img"), page.xpath("//@src | //@href")) == (
        1,
        [],
        [],
    )
    assert HOSTILE in text_of(page, "details")
    assert HOSTILE in [notice.text for notice in page.find_class("notice")]


def test_the_page_has_the_mix_the_traffic_the_roofline_and_the_findings(page):
    shown = page(launch(ns=1024, scratch=64, **work(64)))
    assert "Its roof memory Of that roof 0.2%" in text_of(shown, "details")
    assert "Vector ALU 45 Scalar ALU 5" in text_of(shown, "details")
    assert "Memory traffic 4 GB/s Read 3.0 KiB Written 1.0 KiB" in text_of(shown, "details")
    assert "64 bytes of scratch memory" in text_of(shown, "findings")
    for fact in (
        "saxpy: 2 FLOP/byte, 8 GFLOP/s",
        "FP32 22.6 TFLOP/s",
        "Memory 1,638 GB/s",
        "MI250 microarchitecture",
    ):
        assert fact in text_of(shown, "roofline")


def test_a_kernel_at_the_memory_roof_is_drawn_on_it(page):
    shown = page(launch(ns=1024, **work(64) | {"FETCH_SIZE": 1637.4}))
    roof = {
        key: float(value) for key, value in shown.xpath("//line[@class='roof']")[0].items() if key != "class"
    }
    dot = shown.find(".//circle")
    along = (float(dot.get("cx")) - roof["x1"]) / (roof["x2"] - roof["x1"])
    assert float(dot.get("cy")) == pytest.approx(roof["y1"] + along * (roof["y2"] - roof["y1"]), abs=0.01)


def test_the_virtual_gpu_s_times_leave_no_trace(page):
    def with_times(first, second):
        return html.tostring(
            page(launch("a", ns=first, **work(64)), launch("b", ns=second, **work(6)), device="virtual")
        )

    assert with_times(10, 9999) == with_times(7777, 20)
    assert b"virtual GPU" in with_times(1, 2)


def test_imbalance_over_channels_and_engines(tmp_path):
    process = make_process([dispatch(1)], {"TCC_REQ": [[9000, 1000, 1000, 1000]], "SQ_WAVES": [[6, 2]]})
    process.counters[1].dimensions["DIMENSION_SHADER_ENGINE"] = process.counters[1].dimensions.pop(
        "DIMENSION_INSTANCE"
    )
    files = OutputFiles(tmp_path / "out")
    HtmlWriter().write(make_profile(process), files)
    page = html.parse(files.written[0]).getroot()
    assert "L2 channels busiest 3.00" in text_of(page, "details")
    assert "Shader engines busiest 1.50" in text_of(page, "details")
    assert "channel 0 has 3.0 times the mean of TCC_REQ" in text_of(page, "findings")


def test_a_run_without_kernels_still_gives_a_page(tmp_path):
    files = OutputFiles(tmp_path / "out")
    HtmlWriter().write(make_profile(make_process()), files)
    assert "No kernels" in files.written[0].read_text()


def test_peaks_are_those_that_amd_publishes_and_are_never_guessed():
    def roofs(architecture, product, units):
        properties = {"simd_count": units * 4, "simd_per_cu": 4, "max_engine_clk_fcompute": 2100}
        return peaks_of(replace(GPU, architecture=architecture, product_name=product, properties=properties))

    whole = roofs("gfx942", "AMD Instinct MI300X", 304)
    assert (
        whole.memory_gb_per_s,
        round(whole.gflops["vector_f64"], -2),
        round(whole.gflops["matrix_f16"], -2),
    ) == (
        5324.8,
        81700,
        1307400,
    )
    assert roofs("gfx942", "AMD Instinct MI300X", 38).memory_gb_per_s is None
    assert roofs("gfx942", "AMD Instinct MI325X", 304).memory_gb_per_s == 6000
    newest = roofs("gfx950", "AMD Radeon Graphics", 256)
    assert (newest.memory_gb_per_s, round(newest.gflops["matrix_f16"] * 2400 / 2100, -2)) == (8000, 2516600)
    assert roofs("gfx1100", "Radeon", 96) is None
