/* An MPI job whose ranks launch in turn, the last one first. Rank n runs n + 1 waves. */
#include <mpi.h>

#include "hsa_support.h"

static void in_turn(void) {
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    start();
    hsa_queue_t *queue = make_queue(64);
    for (int turn = size - 1; turn >= 0; turn--) {
        if (turn == rank)
            launch(queue, kernel("count_items"), make_arguments(NULL, 0, 0), 64 * (rank + 1), NO_SIGNAL);
        synchronize(queue);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}

int main(int count, char **words) {
    return run_scenario(count, words, (scenario_t[]){{"in_turn", in_turn}, {0}});
}
