/* Keeps each distinct frame and text once, and writes it to the capture when a dispatch first names it. */
#include <stdlib.h>
#include <string.h>

#include "probe.h"

/* About 50 MB. A program that has more is making code as it runs, or launches from a branching recursion. */
#define MOST_FRAMES 500000

struct Text {
    uint64_t modified_ns;
    uint32_t opening; /* of the files that it was last written to */
    text_t stored;
    char characters[];
};

struct Frame {
    Frame *caller;
    Text *file, *function;
    uint64_t address;
    uint32_t line, opening, id;
};

typedef struct {
    pthread_mutex_t lock;
    Map texts, frames; /* pointers, by a hash of 64 bits */
    Stream launch_stream, frame_stream, text_stream;
    uint32_t opening; /* each session has files of its own */
} Store;

#define EMPTY_STORE \
    {PTHREAD_MUTEX_INITIALIZER, .texts.value_bytes = sizeof(Text *), .frames.value_bytes = sizeof(Frame *)}
static Store store = EMPTY_STORE;

bool stack_files_open(const char *folder) {
    store.opening++;
    bool ready = stream_open(&store.text_stream, folder, STACK_TEXTS_FILE, 1) &&
                 stream_open(&store.frame_stream, folder, STACK_FRAMES_FILE, sizeof(stack_frame_record_t)) &&
                 stream_open(&store.launch_stream, folder, LAUNCH_STACKS_FILE, sizeof(launch_stack_record_t));
    if (!ready) stack_files_close();
    return ready;
}

void stack_files_close(void) {
    stream_close(&store.launch_stream);
    stream_close(&store.frame_stream);
    stream_close(&store.text_stream);
}

void stack_files_disown_in_child(void) { store = (Store)EMPTY_STORE; }

Text *text_of(const char *characters, size_t length, uint64_t modified_ns) {
    uint64_t hash = mixed(length, modified_ns);
    for (size_t i = 0; i < length; i++) hash = mixed(hash, (uint8_t)characters[i]);
    pthread_mutex_lock(&store.lock);
    Text **known = store.frames.count < MOST_FRAMES ? map_insert(&store.texts, hash | 1)
                                                    : map_find(&store.texts, hash | 1);
    if (known && !*known && (*known = malloc(sizeof(Text) + length))) {
        **known = (Text){.modified_ns = modified_ns, .stored.length = length};
        memcpy((*known)->characters, characters, length);
    }
    Text *text = known ? *known : NULL;
    pthread_mutex_unlock(&store.lock);
    return text;
}

Frame *frame_of(Frame *caller, Text *file, Text *function, uint64_t address, uint32_t line) {
    uint64_t hash = mixed(mixed(0, (uintptr_t)caller), (uintptr_t)file);
    hash = mixed(mixed(mixed(hash, (uintptr_t)function), address), line) | 1;
    pthread_mutex_lock(&store.lock);
    bool has_room = store.frames.count < MOST_FRAMES;
    Frame **known = has_room ? map_insert(&store.frames, hash) : map_find(&store.frames, hash);
    if (known && !*known && file && function && (*known = malloc(sizeof(Frame))))
        **known =
            (Frame){.caller = caller, .file = file, .function = function, .address = address, .line = line};
    Frame *frame = known ? *known : NULL;
    pthread_mutex_unlock(&store.lock);
    if (!frame && !has_room)
        SAY_ONCE("launch stacks have reached %d distinct frames; launches from new places get none",
                 MOST_FRAMES);
    return frame;
}

static bool write_text(Text *text) {
    if (text->opening == store.opening) return true;
    uint64_t offset;
    char *room = stream_append(&store.text_stream, text->stored.length + 1, &offset);
    if (!room) return false;
    memcpy(room, text->characters, text->stored.length);
    text->stored.offset = offset;
    text->opening = store.opening;
    return true;
}

static bool is_written_out(const Frame *frame) {
    return !frame || __atomic_load_n(&frame->opening, __ATOMIC_ACQUIRE) == store.opening;
}

static bool write_frame(Frame *frame) {
    uint64_t position;
    stack_frame_record_t *record = write_text(frame->file) && write_text(frame->function)
                                       ? stream_append(&store.frame_stream, 1, &position)
                                       : NULL;
    if (!record) return false;
    *record = (stack_frame_record_t){
        .caller_id = frame->caller ? frame->caller->id : 0,
        .line = frame->line,
        .address = frame->address,
        .modified_ns = frame->file->modified_ns,
        .file = frame->file->stored,
        .function = frame->function->stored,
    };
    frame->id = position + 1;
    __atomic_store_n(&frame->opening, store.opening, __ATOMIC_RELEASE);
    return true;
}

/* Callers go first. With no recursion, since the program's thread may have little stack left. */
static bool write_stack(Frame *innermost) {
    bool fits = true;
    pthread_mutex_lock(&store.lock);
    while (fits && !is_written_out(innermost)) {
        Frame *frame = innermost;
        while (!is_written_out(frame->caller)) frame = frame->caller;
        fits = write_frame(frame);
    }
    pthread_mutex_unlock(&store.lock);
    return fits;
}

void stack_record(Frame *innermost, uint64_t dispatch_id) {
    if (!store.launch_stream.header || !(is_written_out(innermost) || write_stack(innermost))) return;
    uint64_t position;
    launch_stack_record_t *record = stream_append(&store.launch_stream, 1, &position);
    if (record) *record = (launch_stack_record_t){dispatch_id, innermost->id};
}
