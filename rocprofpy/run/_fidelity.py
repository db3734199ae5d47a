"""How well the virtual GPU gives a counter or metric: as well as it gives its weakest input."""

from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.vgpu._counters import fidelity

UNAVAILABLE = "unavailable"


def name_fidelity(catalogue: Catalogue, name: str) -> str:
    classes = {fidelity(catalogue.architecture, slot.block, slot.event) for slot in catalogue.slots(name)}
    return UNAVAILABLE if None in classes else "modelled" if "modelled" in classes else "exact"
