import re

import pytest
from support.disassembly import disassemble
from support.rocm import conda_runtime
from support.virtual import FAULT_STATUS, VirtualGpu

FAULT = re.compile(
    r"^rocprofpy virtual GPU: kernel (\w+)\(.*?\) at offset (-?0x\w+)(?: \((\w+)\))?: (.*)$", re.M
)

# The kernel, and how the message goes on. {address} is what the program printed.
BUGS = {
    "write_past_the_end": ("fill", "lane 40 writes 4 bytes at {address}, .* 4000 of a buffer of 4000 bytes"),
    "read_past_the_end": ("gather", "lane 50 reads 4 bytes at {address}, .* 400 of a buffer of 400 bytes"),
    "past_the_end_of_pinned_memory": ("fill", "lane 10 writes 4 bytes at {address}, .* a buffer of 40 bytes"),
    "scalar_read_past_the_end": ("broadcast", "the wave reads 4 bytes at {address}, which is not mapped"),
    "write_before_the_start": ("fill", "lane 0 writes 4 bytes at {address}, which is not mapped"),
    "after_free": ("fill", "lane 0 writes 4 bytes at {address}, which is not mapped"),
    "host_pointer": ("fill", "lane 0 writes 4 bytes at {address}, which is not mapped"),
    "lds_index": ("index_lds", "lane 0 accesses 4 bytes at LDS address 0x200, outside the workgroup's 512"),
    "wild_lds_index": ("index_lds", "lane 0 accesses 4 bytes at LDS address 0x3d0900, outside"),
    "stack_index": ("index_stack", "lane 0 accesses 4 bytes at scratch address 0x61a.0, outside"),
    "unknown_instruction": ("nonsense", "unknown instruction ffffffff 12345678"),
    "missing_instruction": ("rarity", "this instruction is not simulated"),
    "barrier": ("deadlock", "this barrier can never complete"),
    "grid_barrier": ("leave_early", "this grid barrier can never complete"),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_stops_the_program_and_is_named(gpu, bug):
    ended = gpu.emulate(gpu.build("faults"), bug, status=FAULT_STATUS)
    [(kernel, _, _, problem)] = FAULT.findall(ended.stderr)
    assert kernel == BUGS[bug][0]
    assert re.match(BUGS[bug][1].format(address=ended.stdout.strip()), problem)


def test_the_offset_leads_to_the_instruction_and_the_profile_survives(gpu):
    result = gpu.profiler.run(
        "--pmc SQ_WAVES", gpu.build("faults"), "write_past_the_end", status=FAULT_STATUS
    )
    [(_, offset, name, _)] = FAULT.findall(result.stderr)
    [code] = [path for path in result.folder.rglob("*.hsaco") if b"_Z4fillPi" in path.read_bytes()]
    listing = list(disassemble(code, gpu.arch, "--disassemble-symbols=_Z4fillPi"))
    names = {address - listing[0][0]: name for address, _, name, _ in listing}
    assert names[int(offset, 16)] == name == "global_store_dword"


def test_a_failed_assert_prints_its_message(gpu):
    ended = gpu.emulate(gpu.build("faults"), "failed_assert", status=FAULT_STATUS)
    assert "assertion `threadIdx.x < lanes' failed" in ended.stdout + ended.stderr
    [(kernel, _, instruction, _)] = FAULT.findall(ended.stderr)
    assert (kernel, instruction) == ("insist", "s_trap")


def test_another_gpus_memory_is_out_of_reach(tmp_path):
    """HIP 5 maps every buffer to every GPU."""
    gpu = VirtualGpu(conda_runtime("gfx90a"), tmp_path)
    ended = gpu.emulate(gpu.build("faults"), "other_gpus_memory", gpus=["gfx90a"] * 2, status=FAULT_STATUS)
    assert f"{ended.stdout.strip()}, which is not mapped" in ended.stderr


def test_a_program_can_be_given_the_slack_that_it_has_on_hardware(mi210):
    mi210.emulate(mi210.build("faults"), "read_past_the_end", env={"HSA_DISABLE_FRAGMENT_ALLOCATOR": "0"})
