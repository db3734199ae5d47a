"""A process's place in a parallel job, from the variables that its launcher sets."""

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
    ("FLUX_TASK_RANK", "FLUX_JOB_SIZE", ""),
    ("JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_SIZE"),
    ("PALS_RANKID", "", "PALS_LOCAL_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"),
    ("PMIX_RANK", "", ""),
)
_MOST_DIGITS = 9


def place_in(environment: Mapping[str, str]) -> Place | None:
    """RANK without WORLD_SIZE yields to a launcher of several ranks, as it may be the rank of a matrix."""
    return _launchers_place(environment) if is_one_of_several(environment) else _first_place(environment)


def is_one_of_several(environment: Mapping[str, str]) -> bool:
    """Whether a launcher has started other ranks beside this one."""
    place = _launchers_place(environment)
    return place is not None and least_size(place) > 1


def least_size(place: Place) -> int:
    """The job's size, or as much as is known of it where the launcher does not tell."""
    return place["size"] or max(place["rank"] + 1, place["local_size"] or 0)


def _launchers_place(environment: Mapping[str, str]) -> Place | None:
    return _first_place(environment if "WORLD_SIZE" in environment else {**environment, "RANK": ""})


def _first_place(environment: Mapping[str, str]) -> Place | None:
    def number(variable: str) -> int | None:
        text = environment.get(variable, "")
        return int(text) if text.isdecimal() and len(text) <= _MOST_DIGITS else None

    for rank, size, local_size in (map(number, names) for names in _VARIABLES):
        if rank is not None:
            return Place(rank=rank, size=size, local_size=local_size)
    return None
