"""What is chosen for PC sampling and for counts by line, and what is refused before the launch."""

import errno
import os

import pytest

from rocprofpy import RocprofpyError
from rocprofpy.hsa._sampling_driver import DriverAnswer, Offer
from rocprofpy.run import _sampling
from rocprofpy.run._machine import open_machine
from rocprofpy.run._plan import make_plan
from rocprofpy.run._request import make_request
from rocprofpy.run._sampling_options import SamplingOptions

ANY = SamplingOptions(enabled=True)
TRAP = Offer("host_trap", 1, 2**64 - 1, False, 0)
STOCHASTIC = Offer("stochastic", 256, 2**31, True, 0)


def chosen(device, options=ANY, change=lambda gpu: None):
    with open_machine(f"virtual:{device}", os.environ, print) as machine:
        change(machine.gpus[0])
        return _sampling.choose_sampling(
            make_request(sampling=options).sampling, machine.gpus, machine.environment
        )


@pytest.mark.parametrize(
    ("device", "options", "expected"),
    [
        ("gfx90a", ANY, ("host_trap", "time", 512, [1])),
        ("gfx950", ANY, ("stochastic", "cycles", 2**20, [1])),
        ("gfx942", SamplingOptions(unit="time", interval=7), ("host_trap", "time", 7, [1])),
        ("gfx942,gfx1100,gfx1201", ANY, ("host_trap", "time", 512, [1, 3])),
    ],
)
def test_the_driver_is_asked_what_each_gpu_has(device, options, expected):
    assert chosen(device, options)[:4] == expected


@pytest.mark.parametrize(
    ("device", "options", "message"),
    [
        ("gfx1201", SamplingOptions(method="host_trap", interval=1), "from 512 microseconds, not 1"),
        ("gfx942", SamplingOptions(method="stochastic", interval=1000), "a power of two from 256"),
    ],
)
def test_an_interval_that_the_gpu_lacks(device, options, message):
    with pytest.raises(RocprofpyError, match=message):
        chosen(device, options)


def test_memory_that_the_host_cannot_map():
    with pytest.raises(RocprofpyError, match="Resizable BAR"):
        chosen(
            "gfx90a", change=lambda gpu: (gpu.folder / "mem_banks/0/properties").write_text("heap_type 2\n")
        )


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (DriverAnswer(errno.ENOTTY), "the kernel driver has no PC sampling"),
        (DriverAnswer(errno.EBUSY), "under a debugger"),
        (DriverAnswer(0, (0, 2), [TRAP]), "revision 0.2, and host_trap on gfx942 needs 0.3"),
        (DriverAnswer(0, (1, 2), [TRAP, STOCHASTIC]), ("host_trap", "time", 512)),
        (DriverAnswer(0, (1, 5), [Offer("host_trap", 0, 0, False, 100)]), ("host_trap", "time", 100)),
    ],
)
def test_other_drivers(monkeypatch, answer, expected):
    monkeypatch.setattr(_sampling, "ask_driver", lambda *_: [answer])
    if isinstance(expected, tuple):
        assert chosen("gfx942")[:3] == expected
    else:
        with pytest.raises(RocprofpyError, match=f"GPU 0 cannot be sampled: .*{expected}"):
            chosen("gfx942")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pc-sampling --arch gfx1100", "gfx1100 lacks the hardware"),
        ("--pc-sampling-method stochastic --arch gfx90a", "gfx90a has no stochastic sampling"),
        ("--pc-sampling-method often", "host_trap or stochastic, not 'often'"),
        ("--pc-sampling-unit instructions", "No GPU samples by 'instructions'"),
        ("--pc-sampling-method host_trap --pc-sampling-unit cycles", "host_trap sampling goes by time"),
        ("--pc-sampling-interval 5", "needs its unit"),
        ("--pc-sampling-unit time --pc-sampling-interval 0", "a whole number from 1, not 0"),
        ("--pc-sampling --pmc SQ_WAVES --single-pass", "cannot take PC samples while it counts"),
        ("--pc-sampling --device-pmc SQ_WAVES", "cannot take PC samples while it counts"),
        ("--by-line --pmc SQ_INSTS --device hardware --arch gfx942", "On hardware, --pc-sampling"),
        ("--by-line --device virtual", "needs a counter that instructions cause"),
        ("--by-line --pmc SQ_WAVES --device virtual", "needs a counter that instructions cause"),
        ("--by-line --device-pmc SQ_INSTS", "use --pmc in place of --device-pmc"),
    ],
)
def test_refusals(cli, options, message):
    assert message in cli("run", "--dry-run", *options.split(), status=2).output


def test_rocprofv3s_input_file_samples_in_a_pass_before_the_counters(tmp_path):
    (path := tmp_path / "input.yaml").write_text(
        "jobs:\n"
        "  - pmc: [SQ_WAVES]\n"
        "  - {pc_sampling_beta_enabled: true, pc_sampling_unit: time, pc_sampling_interval: 10}\n"
    )
    plan = make_plan(make_request(input_file=path), ["gfx942"], virtual=False)
    assert plan.request.sampling == SamplingOptions(True, "host_trap", "time", 10)
    assert [own.names for own in plan.passes] == [[], ["SQ_WAVES"]]
    assert plan.warnings == []
