/*
 * A batch's requests to the caches. What a cache holds depends on the order of requests, so threads only
 * write theirs down, and the GPU's own thread replays them in the order of the grid.
 */
#pragma once

#include "device/caches.h"

struct Dispatch;

enum { JOURNAL_PAGE_BYTES = 16 << 10 };

typedef struct JournalPage {
    struct JournalPage *_Atomic next; /* set when this one is full */
    size_t used;
    _Alignas(CacheRequest) uint8_t bytes[JOURNAL_PAGE_BYTES];
} JournalPage;

typedef struct Journal {
    JournalPage *_Atomic oldest, *newest; /* NULL until it is opened */
    atomic_uint *unread_pages;            /* in all the dispatch's journals */
} Journal;

/* Does nothing to one that is open. */
void journal_open(Journal *journal, atomic_uint *unread_pages);
void journal_close(Journal *journal);
void journal_turn_page(Journal *journal);
bool journal_has_full_page(const Journal *journal);
/* Replays a full page or, if nothing is being written, what there is. False if there was nothing. */
bool journal_replay_page(Journal *journal, struct Dispatch *dispatch, bool is_quiet);

/* Room for a request with any list of sectors. It counts once journal_keep is called. */
static inline CacheRequest *journal_draft(Journal *journal) {
    if (journal->newest->used + LARGEST_CACHE_REQUEST > JOURNAL_PAGE_BYTES) journal_turn_page(journal);
    return (CacheRequest *)(journal->newest->bytes + journal->newest->used);
}

static inline void journal_keep(Journal *journal, const CacheRequest *request) {
    journal->newest->used += bytes_of_request(request);
}
