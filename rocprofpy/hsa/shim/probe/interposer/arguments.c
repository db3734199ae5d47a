#include "arguments.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE 4096

typedef struct {
    uint64_t length;
    uint64_t words[LONGEST_TEXT / WORD_BYTES];
} Reading;

static uint64_t *word_at(argument_record_t *records, uint32_t word) {
    return &records[word / WORDS_IN_A_RECORD].words[word % WORDS_IN_A_RECORD];
}

static uint32_t words_in(uint64_t bytes) { return (bytes + WORD_BYTES - 1) / WORD_BYTES; }

/* A bad pointer must reach the library as it would untraced, so the kernel reads for us. It stops at the
 * first piece that is not mapped. */
static uint64_t read_safely(void *copy, uint64_t address, uint64_t bytes) {
    if (!address) return 0;
    uint64_t first = PAGE - address % PAGE < bytes ? PAGE - address % PAGE : bytes;
    struct iovec pieces[] = {{(void *)address, first}, {(void *)(address + first), bytes - first}};
    int application_errno = errno;
    ssize_t read = process_vm_readv(getpid(), &(struct iovec){copy, bytes}, 1, pieces, 2, 0);
    errno = application_errno;
    return read < 0 ? 0 : read;
}

/* Its length is zero unless it is whole, which a string is with its NUL or at the longest. */
static void read_pointee(Reading *reading, uint64_t address, uint64_t bytes) {
    uint64_t wanted = bytes ?: LONGEST_TEXT, read = read_safely(reading->words, address, wanted);
    const char *text = (char *)reading->words, *end = bytes ? NULL : memchr(text, 0, read);
    reading->length = end ? (uint64_t)(end - text) + 1 : read == wanted ? read : 0;
    memset((char *)reading->words + reading->length, 0, -reading->length % WORD_BYTES);
}

static inline argument_record_t *record_places(const Signature *signature, const Arguments *given,
                                               bool of_hip, uint32_t words) {
    argument_record_t *records =
        rocprofpy_arguments_append(of_hip, (words + WORDS_IN_A_RECORD - 1) / WORDS_IN_A_RECORD);
    if (!records) return NULL;
    uint64_t *word = &records->words[1];
    for (const char *place = signature->places, *end = place + signature->place_count; place < end; place++) {
        if (*place & INTO_HIGH_HALF) {
            uint32_t half = argument_at(given, *place - INTO_HIGH_HALF);
            memcpy((char *)word - sizeof half, &half, sizeof half);
            continue;
        }
        if ((uint64_t)word % sizeof *records == 0) word = ((argument_record_t *)word)->words;
        *word++ = argument_at(given, *place);
    }
    return records;
}

/* Apart, so that other calls do not need its stack. */
__attribute__((noinline)) static argument_record_t *
record_with_reads(const Signature *signature, const Arguments *given, bool of_hip, uint32_t words) {
    Reading readings[MOST_READS];
    uint32_t count = signature->read_count, next = words + count, total = next;
    for (uint32_t i = 0; i < count; i++) {
        read_pointee(&readings[i], argument_at(given, signature->reads[i].place), signature->reads[i].bytes);
        total += words_in(readings[i].length);
    }
    argument_record_t *records = record_places(signature, given, of_hip, total);
    for (uint32_t i = 0; records && i < count; i++) {
        *word_at(records, words + i) = readings[i].length;
        for (uint32_t j = 0; j < words_in(readings[i].length); j++)
            *word_at(records, next++) = readings[i].words[j];
    }
    return records;
}

argument_record_t *arguments_record(const Signature *signature, const Arguments *given, bool of_hip) {
    uint32_t words = signature->output_word + signature->has_output;
    if (signature->read_count) return record_with_reads(signature, given, of_hip, words);
    return record_places(signature, given, of_hip, words);
}

void arguments_add_result(argument_record_t *records, const Signature *signature, const Arguments *given,
                          uint64_t result) {
    records->words[0] = result;
    /* A call that succeeded has just written there. */
    if (signature->has_output && !(uint32_t)result && given->registers[0])
        *word_at(records, signature->output_word) = *(const uint64_t *)given->registers[0];
}
