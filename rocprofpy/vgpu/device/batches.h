/*
 * A batch is a run of a dispatch's workgroups, which one thread works through. An ordered kernel (see
 * shader/order.h) is one batch, so that it takes the same course with any number of threads.
 */
#pragma once

#include "device/dispatch.h"
#include "device/journal.h"

typedef struct Batch {
    struct Batch *next;
    uint64_t unstarted;
    GridPlace next_place;
    Journal journal;
    atomic_bool is_done;

    /* The workgroups that have started and not finished, in the order of their next turns. */
    Workgroup *first, *last;
    unsigned resident, wanted_resident;
    unsigned turns_since_a_finish, turns_without_work;
    bool may_wait, has_finished_a_workgroup;
} Batch;

/* A bounded amount of work on the worker's batch, or on a new one. False if there is none left for it. */
bool run_a_batch(Dispatch *dispatch, Worker *worker);

/* For the GPU's own thread: replays the oldest batches' journals, and frees those that are done. False when
 * it has caught up. */
bool retire_batches(Dispatch *dispatch);
void discard_batches(Dispatch *dispatch);
