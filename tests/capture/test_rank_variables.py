"""Each launcher's variables give a process its place."""

import pytest

from rocprofpy.capture._ranks import is_one_of_several, place_in


@pytest.mark.parametrize(
    ("variables", "rank", "size", "has_company"),
    [
        ("FLUX_TASK_RANK=5 FLUX_JOB_SIZE=8 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", 5, 8, True),
        ("JSM_NAMESPACE_RANK=2 JSM_NAMESPACE_SIZE=6", 2, 6, True),
        ("PALS_RANKID=0 PALS_LOCAL_SIZE=4", 0, None, True),
        ("PMIX_RANK=3", 3, None, True),
        ("PMIX_RANK=3 SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4", 3, 4, True),
        ("RANK=7 WORLD_SIZE=16 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", 7, 16, True),
        ("RANK=16 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2", 1, 2, True),
        ("RANK=16", 16, None, False),
        ("RANK=1 SLURM_PROCID=0", 1, None, False),
    ],
)
def test_places(variables, rank, size, has_company):
    environment = dict(word.split("=") for word in variables.split())
    place = place_in(environment)
    assert (place["rank"], place["size"], is_one_of_several(environment)) == (rank, size, has_company)
