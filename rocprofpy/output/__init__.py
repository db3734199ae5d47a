"""Output formats. A package adds one by naming a `Writer` in the entry-point group `rocprofpy.writers`."""

from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import Writer

__all__ = ["OutputFiles", "Writer"]
