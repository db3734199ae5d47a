#include "device/journal.h"

#include <stdlib.h>

#include "device/instruction_counts.h"
#include "fault.h"

static JournalPage *new_page(void) {
    JournalPage *page = reallocate(NULL, sizeof *page);
    atomic_init(&page->next, NULL);
    page->used = 0;
    return page;
}

void journal_open(Journal *journal, atomic_uint *unread_pages) {
    if (journal->newest) return;
    journal->unread_pages = unread_pages;
    journal->oldest = journal->newest = new_page();
    ++*unread_pages;
}

void journal_turn_page(Journal *journal) {
    JournalPage *page = new_page();
    ++*journal->unread_pages;
    journal->newest->next = page;
    journal->newest = page;
}

bool journal_has_full_page(const Journal *journal) { return journal->oldest != journal->newest; }

static void free_page(Journal *journal) {
    JournalPage *page = journal->oldest;
    journal->oldest = page->next;
    --*journal->unread_pages;
    free(page);
}

void journal_close(Journal *journal) {
    while (journal->oldest) free_page(journal);
}

bool journal_replay_page(Journal *journal, Dispatch *dispatch, bool is_quiet) {
    JournalPage *page = journal->oldest;
    bool is_full = page && page->next;
    if (!is_full && !(is_quiet && page && page->used)) return false;
    caches_serve(dispatch->caches, page->bytes, page->used, instruction_counts_of(dispatch, 0));
    if (is_full) free_page(journal);
    else page->used = 0;
    return true;
}
