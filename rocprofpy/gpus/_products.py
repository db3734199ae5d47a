"""The table of products whose memory bandwidth AMD publishes."""

from typing import NamedTuple


class Product(NamedTuple):
    name: str
    architecture: str
    pci_device_ids: tuple[int, ...]  # the card's own first, then those of variants and virtual functions
    compute_units: int  # of one whole GPU, as the driver shows it; a partition has fewer
    memory_gb_per_s: float  # the width of its bus times the rate of its pins


PRODUCTS = {
    product.name: product
    for product in (
        Product("MI100", "gfx908", (0x738C,), 120, 1228.8),
        Product("MI210", "gfx90a", (0x740F,), 104, 1638.4),
        Product("MI250", "gfx90a", (0x740C,), 104, 1638.4),
        Product("MI250X", "gfx90a", (0x7408, 0x740C), 110, 1638.4),
        Product("MI300A", "gfx942", (0x74A0,), 228, 5324.8),
        Product("MI300X", "gfx942", (0x74A1, 0x74A9, 0x74B5, 0x74BD), 304, 5324.8),
        Product("MI325X", "gfx942", (0x74A5, 0x74B9), 304, 6000),
        Product("MI350X", "gfx950", (0x75A0, 0x75B0), 256, 8000),
        Product("MI355X", "gfx950", (0x75A3, 0x75B3), 256, 8000),
        Product("RX 7900 XTX", "gfx1100", (0x744C,), 96, 960),
        Product("RX 7900 XT", "gfx1100", (0x744C,), 84, 800),
        Product("RX 7900 GRE", "gfx1100", (0x744C,), 80, 576),
        Product("PRO W7900", "gfx1100", (0x7448, 0x744A), 96, 864),
        Product("PRO W7800", "gfx1100", (0x745E,), 70, 576),
        Product("PRO W7800 48GB", "gfx1100", (0x7449,), 70, 864),
        Product("RX 7800 XT", "gfx1101", (0x747E,), 60, 624),
        Product("RX 7700 XT", "gfx1101", (0x747E,), 54, 432),
        Product("RX 7600", "gfx1102", (0x7480,), 32, 288),
        Product("RX 9060 XT", "gfx1200", (0x7590,), 32, 320),
        Product("AI PRO R9700", "gfx1201", (0x7551,), 64, 640),
        Product("RX 9070 XT", "gfx1201", (0x7550,), 64, 640),
        Product("RX 9070", "gfx1201", (0x7550,), 56, 640),
    )
}


def memory_gb_per_s(
    architecture: str, compute_units: int | None, pci_device_id: int | None, product_name: str | None
) -> float | None:
    """The peak bandwidth of a whole GPU. None for a partition, or where the product cannot be told.

    The id comes first, since an old libdrm calls every newer GPU "AMD Radeon Graphics".
    """
    possible = [
        product
        for product in PRODUCTS.values()
        if product.architecture == architecture and compute_units in (None, product.compute_units)
    ]
    by_id = [product for product in possible if pci_device_id in product.pci_device_ids]
    by_name = [product for product in possible if product.name in (product_name or "")]
    bandwidths = {product.memory_gb_per_s for product in by_id or by_name or possible}
    return bandwidths.pop() if len(bandwidths) == 1 else None
