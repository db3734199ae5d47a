/* Copies a call's arguments and result into the capture. pyhsa/_signatures.py describes the record. */
#pragma once

#include "interface.h"

typedef struct {
    const char *places; /* of the words to record */
    uint8_t place_count, output_word;
    int8_t stream_place;
    bool has_output; /* through the first parameter */
    uint8_t read_count;
    struct {
        uint8_t place;
        uint16_t bytes; /* zero for a string */
    } reads[MOST_READS];
} Signature;

/* What a function was called with. */
typedef struct {
    uint64_t registers[REGISTER_PLACES];
    const StackWords *stack;
} Arguments;

static inline uint64_t argument_at(const Arguments *given, uint32_t place) {
    return place < REGISTER_PLACES ? given->registers[place] : given->stack->words[place - REGISTER_PLACES];
}

/* For the call that this thread has just begun. Null if its arguments are not recorded. */
argument_record_t *arguments_record(const Signature *signature, const Arguments *given, bool of_hip);
void arguments_add_result(argument_record_t *records, const Signature *signature, const Arguments *given,
                          uint64_t result);
