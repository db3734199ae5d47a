#include "device/instruction_counts.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/queue.h"
#include "driver/interpose.h"
#include "fault.h"

enum { FIRST_CAPACITY = 256 };

/* The key names the dispatch as a PC sample does. */
typedef struct {
    uint64_t key, start_nanoseconds, address, count;
    uint32_t gpu_id, event;
    uint64_t kernel_object;
} Record;

/* Never freed, as a GPU may be writing to it. */
static const char *_Atomic folder;

/* A Python session calls this, with NULL at its end. */
EXPORTED void rocprofpy_vgpu_count_by_instruction(const char *path) {
    folder = path && *path ? strdup(path) : NULL;
}

__attribute__((constructor)) static void find_folder(void) {
    rocprofpy_vgpu_count_by_instruction(getenv("ROCPROFPY_VGPU_INSTRUCTION_COUNTS"));
}

bool instruction_counts_are_wanted(void) { return folder; }

static void make_rows(InstructionCounts *table, uint64_t capacity) {
    table->rows = allocate(capacity * sizeof *table->rows);
    table->mask = capacity - 1;
}

InstructionCounts *instruction_counts_of(Dispatch *dispatch, unsigned worker) {
    InstructionCounts **table = &dispatch->shares[worker].by_instruction;
    if (!*table && dispatch->counts_by_instruction)
        make_rows(*table = allocate(sizeof **table), FIRST_CAPACITY);
    return *table;
}

uint64_t *add_instruction_row(InstructionCounts *table, uint64_t address) {
    if (++table->used > table->mask / 2) {
        InstructionCounts old = *table;
        make_rows(table, 2 * (old.mask + 1));
        for (const InstructionRow *row = old.rows; row <= old.rows + old.mask; row++)
            if (row->address) *row_for(table, row->address) = *row;
        free(old.rows);
    }
    return (*row_for(table, address) = (InstructionRow){address, allocate(sizeof(EventCounts))}).counts;
}

/* Adds the table to `total`, if there is one, and frees it. */
static void dissolve(InstructionCounts **table, InstructionCounts *total) {
    for (const InstructionRow *row = (*table)->rows; row <= (*table)->rows + (*table)->mask; row++) {
        uint64_t *sums = total && row->address ? counts_of_instruction(total, row->address) : NULL;
        for (unsigned event = 0; sums && event < EVENT_KINDS; event++) sums[event] += row->counts[event];
        free(row->counts);
    }
    free((*table)->rows);
    free(*table);
    *table = NULL;
}

/* In one write, since each GPU has a thread. */
static bool write_to(const char *path, int flags, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    bool is_written = file >= 0 && write(file, bytes, size) == (ssize_t)size;
    if (file >= 0) close(file);
    return is_written;
}

/* The names of the events lie beside the records only as long as none of those has been lost. */
static void append_to_file(const void *bytes, size_t size) {
#define NAME_LINE(name) #name "\n"
    static const char NAMES[] = ALL_EVENTS(NAME_LINE);
    const char *current = folder;
    if (!current) return;
    char records[PATH_MAX], names[PATH_MAX];
    snprintf(records, sizeof records, "%s/%d.bin", current, getpid());
    snprintf(names, sizeof names, "%s/%d.events", current, getpid());
    bool is_first = access(records, F_OK);
    if ((is_first && !write_to(names, 0, NAMES, sizeof NAMES - 1)) |
        !write_to(records, O_APPEND, bytes, size))
        unlink(names);
}

void instruction_counts_write(Dispatch *dispatch) {
    const Queue *queue = dispatch->queue;
    InstructionCounts *total = instruction_counts_of(dispatch, 0);
    for (unsigned worker = 1; worker < worker_count(queue->gpu); worker++)
        if (dispatch->shares[worker].by_instruction)
            dissolve(&dispatch->shares[worker].by_instruction, total);

    Record record = {.key = dispatch_key(dispatch),
                     .start_nanoseconds = dispatch->start_nanoseconds,
                     .gpu_id = queue->gpu->description.gpu_id,
                     .kernel_object = dispatch->packet.kernel_object};
    Record *records = reallocate(NULL, (total->used * EVENT_KINDS + 1) * sizeof record), *end = records;
    for (const InstructionRow *row = total->rows; row <= total->rows + total->mask; row++) {
        record.address = row->address;
        for (record.event = 0; row->address && record.event < EVENT_KINDS; record.event++)
            if ((record.count = row->counts[record.event])) *end++ = record;
    }
    append_to_file(records, (end - records) * sizeof record);
    free(records);
    dissolve(&dispatch->shares[0].by_instruction, NULL);
}
