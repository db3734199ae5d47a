"""A process's place in an MPI, Slurm or torchrun job, from the variables that its launcher sets."""

from collections.abc import Mapping

from rocprofpy.capture._format import Place

# The rank, the job's size, and how many ranks this host has.
# The launcher's own come first: under `mpirun` in a Slurm job, SLURM_PROCID counts nodes and not ranks.
_VARIABLES = (
    ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"),
    ("MPI_RANKID", "MPI_NRANKS", "MPI_LOCALNRANKS"),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS", "MPI_LOCALNRANKS"),
    ("MPI_RANK", "MPI_SIZE", "MPI_LOCALNRANKS"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"),
)
_MOST_DIGITS = 9


def place_in(environment: Mapping[str, str]) -> Place | None:
    def number(variable: str) -> int | None:
        text = environment.get(variable, "")
        return int(text) if text.isdecimal() and len(text) <= _MOST_DIGITS else None

    for rank, size, local_size in (map(number, names) for names in _VARIABLES):
        if rank is not None:
            return Place(rank=rank, size=size, local_size=local_size)
    return None
