#include "device/batches.h"

#include <sched.h>
#include <stdlib.h>

#include "device/queue.h"
#include "device/stalls.h"
#include "fault.h"
#include "shader/team.h"

/* Work is measured in loop iterations and wave starts, never in time, so every run takes the same course. */
enum { WORK_PER_TURN = 128, LARGEST_BATCH = 128, BATCHES_PER_WORKER = 8 };
enum { PAGES_REPLAYED_PER_TURN = 4, MOST_UNREAD_PAGES = 2048 };

/* Batches shrink towards the end of the grid, so that the threads end together. Needs the dispatch's lock. */
static void assign_workgroups(Dispatch *dispatch, Batch *batch) {
    uint64_t left = dispatch->workgroups - dispatch->assigned;
    uint64_t share = left / (BATCHES_PER_WORKER * worker_count(dispatch->queue->gpu)) + 1;
    batch->unstarted = dispatch->is_ordered ? left : MIN(MIN(share, LARGEST_BATCH), left);
    batch->next_place = place_in_grid(dispatch, dispatch->assigned);
    dispatch->assigned += batch->unstarted;
}

static Batch *take_batch(Dispatch *dispatch) {
    if (dispatch->assigned == dispatch->workgroups) return NULL;
    Batch *batch = allocate(sizeof *batch);
    batch->wanted_resident = 1;
    batch->may_wait = dispatch->is_ordered;
    pthread_mutex_lock(&dispatch->lock);
    /* Listed first, so that the dispatch never looks done in between. */
    if (dispatch->oldest_batch) dispatch->newest_batch->next = batch;
    else dispatch->oldest_batch = batch;
    dispatch->newest_batch = batch;
    assign_workgroups(dispatch, batch);
    pthread_mutex_unlock(&dispatch->lock);
    return batch;
}

static void enqueue(Batch *batch, Workgroup *group) {
    group->next = NULL;
    *(batch->resident++ ? &batch->last->next : &batch->first) = group;
    batch->last = group;
}

static Workgroup *dequeue(Batch *batch) {
    Workgroup *group = batch->first;
    batch->first = group->next;
    batch->resident--;
    return group;
}

static Workgroup *start_if_there_is_room(Dispatch *dispatch, Batch *batch, Worker *worker) {
    if (batch->resident >= batch->wanted_resident) return NULL;
    if (!batch->unstarted && dispatch->assigned < dispatch->workgroups) {
        /* Its workgroups wait for some beyond it. */
        pthread_mutex_lock(&dispatch->lock);
        assign_workgroups(dispatch, batch);
        pthread_mutex_unlock(&dispatch->lock);
    }
    Workgroup *group = batch->unstarted ? workgroup_start(dispatch, worker, batch) : NULL;
    if (group) batch->unstarted--;
    else if (batch->unstarted) dispatch->is_short_of_scratch = true;
    return group;
}

/*
 * One workgroup at a time is fastest. But when a whole round of turns finishes none, they may be waiting for
 * some that have not started, so twice as many are let in.
 */
static void after_unfinished_turn(const Dispatch *dispatch, Batch *batch, Workgroup *group, unsigned work) {
    if (!batch->may_wait && !(batch->may_wait = goes_in_circles(group))) return;
    if (++batch->turns_since_a_finish >= batch->wanted_resident) {
        batch->wanted_resident = MIN(batch->wanted_resident * 2, dispatch->most_resident);
        batch->turns_since_a_finish = 0;
    }
    batch->turns_without_work = work ? 0 : batch->turns_without_work + 1;
    if (batch->turns_without_work > 2 * dispatch->most_resident) report_grid_deadlock(batch->first);
}

static void take_turns(Dispatch *dispatch, Batch *batch, Worker *worker) {
    for (unsigned work = 0; work < WORK_PER_TURN && (batch->unstarted || batch->resident);) {
        Workgroup *group = start_if_there_is_room(dispatch, batch, worker);
        if (!group && !batch->resident) return;
        if (!group) group = dequeue(batch);
        unsigned waves_before = group->waves_alive, done = run_slice(group);
        work += done + 1;
        /* A wave that ends is progress too. More workgroups would only spin beside a chain of waves. */
        bool has_progressed = group->waves_alive < waves_before;
        if (has_progressed) batch->turns_since_a_finish = batch->turns_without_work = 0;
        if (group->waves_alive) {
            watch_barrier(batch, group);
            enqueue(batch, group);
            if (!has_progressed) after_unfinished_turn(dispatch, batch, group, done);
        } else {
            workgroup_release(group);
            batch->has_finished_a_workgroup = true;
        }
    }
}

/* Journals are read in the order of the grid, so those of later batches pile up behind a long one. */
static bool is_too_far_ahead(const Dispatch *dispatch, const Batch *batch) {
    if (dispatch->unread_pages < MOST_UNREAD_PAGES || dispatch->is_short_of_scratch) return false;
    return !batch || batch != dispatch->oldest_batch || journal_has_full_page(&batch->journal);
}

bool run_a_batch(Dispatch *dispatch, Worker *worker) {
    Batch **own = &dispatch->shares[worker->index].batch;
    if (!(*own && (*own)->may_wait) && is_too_far_ahead(dispatch, *own)) return sched_yield(), true;
    if (!*own && !(*own = take_batch(dispatch))) return false;
    Batch *batch = *own;
    if (dispatch->caches) journal_open(&batch->journal, &dispatch->unread_pages);
    take_turns(dispatch, batch, worker);
    if (!batch->unstarted && !batch->resident) {
        *own = NULL;
        atomic_store_explicit(&batch->is_done, true, memory_order_release);
    }
    return true;
}

static void free_oldest(Dispatch *dispatch) {
    pthread_mutex_lock(&dispatch->lock);
    Batch *batch = dispatch->oldest_batch;
    dispatch->oldest_batch = batch->next;
    pthread_mutex_unlock(&dispatch->lock);
    journal_close(&batch->journal);
    free(batch);
}

bool retire_batches(Dispatch *dispatch) {
    unsigned pages = 0;
    for (Batch *batch; (batch = dispatch->oldest_batch); free_oldest(dispatch)) {
        bool is_done = batch->is_done, is_quiet = is_done || batch == dispatch->shares[0].batch;
        while (journal_replay_page(&batch->journal, dispatch, is_quiet))
            if (++pages == PAGES_REPLAYED_PER_TURN) return true;
        if (!is_done) break;
    }
    return false;
}

void discard_batches(Dispatch *dispatch) {
    for (Batch *batch; (batch = dispatch->oldest_batch); free_oldest(dispatch))
        while (batch->resident) workgroup_release(dequeue(batch));
}
