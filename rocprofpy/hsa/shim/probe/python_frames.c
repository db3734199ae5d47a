/* Reads the calling thread's Python frames, without the GIL: they cannot change while it is inside a call.
 * Waiting for the GIL here would deadlock a program that waits for the GPU while it holds it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "probe.h"

#define FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))
#define LONGEST_NAME 1024
#define LIFE_COUNTERS 4096

/* Offsets that are the same in every version. */
enum { TYPE_BASIC_SIZE = 32, TYPE_DEALLOCATOR = 48, STRING_LENGTH = 16, STRING_STATE = 32 };
enum { STRING_IS_COMPACT = 1 << 5, STRING_IS_ASCII = 1 << 6 };
enum { FIRST_INTERNAL_OWNER = 3, TAG_BITS = 3 };

/* Offsets in CPython's structs on x86-64. Zero stands for a field that the version lacks. */
typedef struct {
    int minor;
    int in_state, in_cframe;               /* the current frame; in_cframe is -1 if the state has it itself */
    int previous, code, position, owner;   /* of a frame */
    int instructions, file_name, name;     /* of a code object */
    int ascii_characters, wide_characters; /* of a string */
} Layout;

static const Layout LAYOUTS[] = {
    {10, 24, -1, 24, 32, 96, 0, 0, 104, 112, 48, 72},  {11, 56, 8, 48, 32, 56, 69, 184, 112, 120, 48, 72},
    {12, 56, 0, 8, 0, 56, 70, 192, 112, 120, 40, 56},  {13, 72, -1, 8, 0, 56, 70, 200, 112, 120, 40, 56},
    {14, 72, -1, 8, 0, 56, 74, 208, 112, 120, 40, 56},
};

static struct {
    Layout layout;
    char *(*this_state)(void);
    int (*is_finalizing)(void);
    int (*line_at)(const char *code, int offset);
    void (*deallocate_code)(void *code);
} python;

/* A code object's address is soon used again, as by a notebook's next cell. So a frame is known by that
 * address and by how many code objects have died at those that share its counter. */
static uint32_t deaths[LIFE_COUNTERS];

static uint32_t *deaths_at(const void *code) { return &deaths[((uintptr_t)code >> 4) % LIFE_COUNTERS]; }

static void deallocate_code(void *code) {
    __atomic_fetch_add(deaths_at(code), 1, __ATOMIC_RELAXED);
    __atomic_load_n(&python.deallocate_code, __ATOMIC_ACQUIRE)(code);
}

static void *symbol(const char *name) { return dlsym(RTLD_DEFAULT, name); }

/* Null for alphas, betas, and builds for debugging or without the GIL. */
static const Layout *find_layout(const char *version, const char *code_type) {
    int minor = 0;
    char stage = 0;
    if (sscanf(version, "3.%d.%*d%c", &minor, &stage) != 2 || stage == 'a' || stage == 'b') return NULL;
    if (!code_type || symbol("_Py_NegativeRefcount") || symbol("_Py_DecRefShared")) return NULL;
    for (const Layout *layout = LAYOUTS; layout < LAYOUTS + sizeof LAYOUTS / sizeof *LAYOUTS; layout++)
        if (layout->minor == minor)
            return !layout->instructions || FIELD(long, code_type, TYPE_BASIC_SIZE) == layout->instructions
                       ? layout
                       : NULL;
    return NULL;
}

uintptr_t python_prepare(void) {
    const char *(*get_version)(void) = symbol("Py_GetVersion");
    if (!get_version) return 0;
    const char *version = get_version();
    char *code_type = symbol("PyCode_Type");
    const Layout *layout = find_layout(version, code_type);
    python.this_state = symbol("PyGILState_GetThisThreadState");
    python.is_finalizing = symbol("Py_IsFinalizing") ?: symbol("_Py_IsFinalizing");
    python.line_at = symbol("PyCode_Addr2Line");
    if (!layout || !python.this_state || !python.is_finalizing || !python.line_at) {
        say("launch stacks have native frames only: this is Python %.*s, and Python's frames are read in the "
            "ordinary builds of CPython 3.10 to 3.14",
            (int)strcspn(version, "(|\n") - 1, version);
        return 0;
    }
    python.layout = *layout;
    __atomic_store_n(&python.deallocate_code, FIELD(void *, code_type, TYPE_DEALLOCATOR), __ATOMIC_RELEASE);
    __atomic_store_n(&FIELD(void *, code_type, TYPE_DEALLOCATOR), deallocate_code, __ATOMIC_RELEASE);
    return find_code((uintptr_t)python.line_at).start;
}

/* An interpreter that shuts down frees the states of daemon threads, even inside a call, and leaves their
 * frames. It says so first: so what was read from a state is good if it has not said so afterwards. */
static const char *innermost_frame(void) {
    const char *state = python.this_state();
    if (!state || python.is_finalizing()) return NULL;
    const char *current = __atomic_load_n(&FIELD(char *, state, python.layout.in_state), __ATOMIC_ACQUIRE);
    if (!current || python.is_finalizing()) return NULL;
    return python.layout.in_cframe < 0 ? current : FIELD(char *, current, python.layout.in_cframe);
}

size_t python_frames(PythonFrame *frames, size_t room, uint64_t *hash) {
    const Layout layout = python.layout;
    uint64_t own_hash = *hash;
    size_t count = 0;
    for (const char *frame = innermost_frame(); frame && count < room;
         frame = FIELD(char *, frame, layout.previous)) {
        if (layout.owner && FIELD(uint8_t, frame, layout.owner) >= FIRST_INTERNAL_OWNER) continue;
        const char *code = (char *)(FIELD(uintptr_t, frame, layout.code) & ~(uintptr_t)TAG_BITS);
        int offset = layout.instructions ? FIELD(char *, frame, layout.position) - code - layout.instructions
                                         : 2 * FIELD(int, frame, layout.position);
        frames[count++] = (PythonFrame){code, offset};
        uint64_t life = __atomic_load_n(deaths_at(code), __ATOMIC_RELAXED);
        own_hash = mixed(own_hash, mixed((uintptr_t)code, life << 32) + offset);
    }
    *hash = own_hash;
    return count;
}

static char *put_utf8(char *end, uint32_t character) {
    /* Python keeps the bytes of a path that is no UTF-8 as these surrogates. */
    int following = character < 0x80 || character - 0xdc80 < 0x80 ? 0
                    : character < 0x800                           ? 1
                    : character < 0x10000                         ? 2
                                                                  : 3;
    *end++ = following ? 0xff80 >> following | character >> 6 * following : character;
    while (following--) *end++ = 0x80 | (character >> 6 * following & 0x3f);
    return end;
}

static size_t to_utf8(const char *string, char name[LONGEST_NAME]) {
    uint32_t state = FIELD(uint32_t, string, STRING_STATE), width = state >> 2 & 7;
    const Layout *layout = &python.layout;
    const char *characters = !(state & STRING_IS_COMPACT) ? FIELD(char *, string, layout->wide_characters)
                             : state & STRING_IS_ASCII    ? string + layout->ascii_characters
                                                          : string + layout->wide_characters;
    char *end = name;
    for (long i = 0; characters && i < FIELD(long, string, STRING_LENGTH) && end + 4 <= name + LONGEST_NAME;
         i++)
        end = put_utf8(end, width == 1   ? FIELD(uint8_t, characters, i)
                            : width == 2 ? FIELD(uint16_t, characters, 2 * i)
                                         : FIELD(uint32_t, characters, 4 * i));
    return end - name;
}

/* Null also once the interpreter shuts down, which may free the strings. */
Frame *python_frame_of(Frame *caller, PythonFrame frame) {
    if (python.is_finalizing()) return NULL;
    char name[LONGEST_NAME];
    int line = python.line_at(frame.code, frame.offset);
    size_t length = to_utf8(FIELD(char *, frame.code, python.layout.name), name);
    /* Since 3.13, the interpreter puts a frame of its own, with no line, before that of an __init__. */
    if (line < 0 && caller && length == 8 && !memcmp(name, "__init__", 8)) return caller;
    Text *function = text_of(name, length, 0);
    length = to_utf8(FIELD(char *, frame.code, python.layout.file_name), name);
    return frame_of(caller, text_of(name, length, 0), function, 0, line < 0 ? 0 : line);
}
