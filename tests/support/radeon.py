"""AMD's aqlprofile, on a runtime that is told of another card's shape. Nothing is run on that GPU."""

import os
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from rocprofpy.gpus._architectures import ARCHITECTURES
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.run._machine import open_machine
from support.rocm import Runtime


@contextmanager
def shaped_gpu(architecture, engines=6, cus_per_array=8, cus=None, reads_apart=False):
    """The GPU and its builder. The default shape is an RX 7900 XTX's."""
    rocr = Path(Runtime("system", "gfx90a").library("hsa-runtime64"))
    row = ARCHITECTURES[architecture]
    arrays, simds = (2, 2) if row.wave_size == 32 else (1, 4)
    shape = {
        "array_count": engines * arrays,
        "simd_arrays_per_engine": arrays,
        "cu_per_simd_array": cus_per_array,
        "simd_per_cu": simds,
        "simd_count": simds * (cus or engines * arrays * cus_per_array),
        "wave_front_size": row.wave_size,
        "gfx_target_version": row.gfx_target_version,
        "device_id": 0,  # or ROCr would know the card by that
    }
    with open_machine("virtual", os.environ, print) as machine:
        gpu = replace(machine.gpus[0], properties=machine.gpus[0].properties | shape)
        (gpu.folder / "properties").write_text("".join(f"{key} {n}\n" for key, n in gpu.properties.items()))
        with closing(Builders(machine.environment, pytest.fail)) as builders:
            yield gpu, builders.for_gpu(gpu, rocr, reads_apart)
