"""Compares the virtual GPU's decoder with LLVM's disassembler."""

import ctypes
import re
import shutil
import subprocess
from functools import cache

from rocprofpy.vgpu._launch import LIBRARY
from support.rocm import require

LINE = re.compile(r"^\t(\S+) ?(.*?) *// ([0-9A-F]+): ((?:[0-9A-F]{8} ?)+)", re.MULTILINE)
REGISTERS = re.compile(r"\b(v|a|s|ttmp)(?:(\d+)\b|\[(\d+):(\d+)\])|\b(vcc|exec|flat_scratch|m0)(_lo|_hi)?\b")
NAMED_SCALARS = {"flat_scratch": 102, "vcc": 106, "ttmp": 108, "m0": 124, "exec": 126}


def llvm(tool, *arguments, **options):
    program = shutil.which(f"{tool}-19") or shutil.which(f"{tool}-22")  # which ROCm 7 brings
    require(program, "LLVM 19")
    return subprocess.check_output([program, *arguments], text=True, **options)


def disassemble(code_object, arch, *options):
    """The offset, words, name and operands of each instruction that LLVM knows."""
    for name, operands, offset, words in LINE.findall(
        llvm("llvm-objdump", "-d", f"--mcpu={arch}", *options, code_object)
    ):
        if name != ".long":
            yield int(offset, 16), tuple(int(word, 16) for word in words.split()), name, operands


def is_radeon(arch):
    return not arch.startswith("gfx9")


def as_llvm_sees_it(words, name, operands, arch, lanes):
    """The length in bytes, the name, and the registers as BANK FIRST+COUNT, like the decoder's own."""
    registers = set()
    for bank, only, first, last, named, half in REGISTERS.findall(operands):
        if named:
            registers.add(f"s{NAMED_SCALARS[named] + (half == '_hi')}+{1 if half or named == 'm0' else 2}")
        else:
            index, count = int(only or first), int(last or only) - int(first or only) + 1
            registers.add(f"{bank.replace('ttmp', 's')}{index + NAMED_SCALARS.get(bank, 0)}+{count}")
    if second := re.search(r":: (\w+)", operands):
        name += f"::{second[1]}"
    # LLVM leaves out these masks, and shows that result only as a part of its data.
    if re.search("v_div_fmas|v_dual_cndmask", name):
        registers.add(f"s106+{lanes // 32}")
    if name.startswith("v_cmpx") and is_radeon(arch):
        registers.add(f"s126+{lanes // 32}")
    if name.startswith("buffer_atomic_cmpswap") and re.search(r"\b(glc|sc0|TH_ATOMIC\w*RETURN)", operands):
        bank, _, first, last, *_ = REGISTERS.search(operands).groups()
        registers.add(f"{bank}{first}+{(int(last) - int(first) + 1) // 2}")
    return 4 * len(words), re.sub("(_(e32|e64|sdwa|dpp))+$", "", name), registers


@cache
def library():
    return ctypes.CDLL(str(LIBRARY))


def as_decoded(words, arch, lanes):
    """The same, from the virtual GPU. The length is 0 if it does not simulate the instruction."""
    text = ctypes.create_string_buffer(256)
    padded = (ctypes.c_uint32 * 4)(*words[:4])
    length = library().rocprofpy_vgpu_describe(padded, arch.encode(), lanes, text, ctypes.c_size_t(len(text)))
    name, *registers = text.value.decode().split() or [""]
    return length, name, set(registers)


def disagreements(code_object, arch):
    lanes = 32 if is_radeon(arch) else 64  # as LLVM assumes
    distinct = {words: text for _, words, *text in disassemble(code_object, arch)}
    assert distinct, f"{code_object} holds no instructions"
    return [
        f"{' '.join(text)} was decoded as {decoded}"
        for words, text in distinct.items()
        # Textures are not simulated, but HIP loads its kernels for copying them into every program.
        if not text[0].startswith("image_")
        and (decoded := as_decoded(words, arch, lanes)) != as_llvm_sees_it(words, *text, arch, lanes)
    ]
