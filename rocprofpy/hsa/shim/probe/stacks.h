/* Launch stacks: taken on the thread that reserves a packet, and written when its dispatch is recorded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "abi.h"

typedef struct Text Text;
/* A frame with all its callers. Equal ones are one object, which is never freed. */
typedef struct Frame Frame;

static inline uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ull;
    return hash ^ hash >> 32;
}

/* stacks.c. Starting and stopping happen while no dispatch is being recorded. */
extern bool stacks_are_wanted;
bool stacks_start(const char *folder);
void stacks_stop(void);
/* The calling thread's innermost frame, or null. */
Frame *stack_take(void);

/* stack_files.c: what makes a Text or a Frame gives null without memory, and takes null for a failure. */
bool stack_files_open(const char *folder);
void stack_files_close(void);
void stack_files_disown_in_child(void);
Text *text_of(const char *characters, size_t length, uint64_t modified_ns);
Frame *frame_of(Frame *caller, Text *file, Text *function, uint64_t address, uint32_t line);
void stack_record(Frame *innermost, uint64_t dispatch_id);

/* unwinding.c. The frame address is the caller's stack pointer before its call. */
typedef struct {
    enum { NO_CALLER, AT_SP, AT_BP, STORED_AT_BP } frame;
    enum { BP_UNCHANGED, BP_IN_FRAME, BP_AT_BP } bp;
    int32_t frame_offset, bp_offset;
} UnwindRule;

typedef struct {
    uintptr_t start, bias; /* of the binary, which has no start if the code was made at run time */
    UnwindRule rule;
} CodePlace;

CodePlace find_code(uintptr_t address);
/* How many libraries have been unloaded so far. */
uint64_t count_unloads(void);

/* binary_paths.c */
Text *binary_at(uintptr_t start, uint64_t unloads);
void binary_paths_disown_in_child(void);

/* python_frames.c */
typedef struct {
    const char *code;
    int offset; /* of its instruction, in bytes */
} PythonFrame;

/* Returns where the interpreter's binary starts, or zero if there is none whose frames can be read. */
uintptr_t python_prepare(void);
/* The calling thread's frames, innermost first. They are mixed into `hash`. */
size_t python_frames(PythonFrame *frames, size_t room, uint64_t *hash);
Frame *python_frame_of(Frame *caller, PythonFrame frame);
