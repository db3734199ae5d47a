/* Takes the calling thread's stack: native frames up to the Python interpreter, if it is there, and from
 * there on Python's. A stack that the thread has taken before is known by its hash. */
#include <errno.h>
#include <stdlib.h>

#include "probe.h"

/* Of a deeper stack, the inner frames are kept. */
#define MOST_NATIVE_FRAMES 512
#define MOST_PYTHON_FRAMES 512
#define MOST_STACKS_REMEMBERED (1u << 16)

/* A place that a call returns to. */
typedef struct Site {
    uintptr_t address;
    struct Site *last_caller; /* a guess that mostly holds, and spares the search */
    CodePlace place;
} Site;

/* Each thread has its own, so that none waits for another. */
typedef struct {
    Map sites;  /* by address */
    Map stacks; /* hash -> Frame * */
    uint64_t unloads;
    uintptr_t stack_low, stack_high;
    Site start;
    size_t native_count, python_count;
    const Site *native[MOST_NATIVE_FRAMES];
    PythonFrame python[MOST_PYTHON_FRAMES];
} Walker;

bool stacks_are_wanted;
static uintptr_t interpreter, own_binary;
static pthread_key_t walker_key;

static void forget_code(Walker *walker) {
    uint64_t address;
    Site **site;
    for (size_t position = 0; (site = map_next(&walker->sites, &position, &address));) free(*site);
    map_free(&walker->sites);
    map_free(&walker->stacks);
    walker->start.last_caller = NULL;
}

static void free_walker(void *walker) {
    forget_code(walker);
    free(walker);
}

static void disown_in_child(void) {
    stacks_are_wanted = false;
    pthread_setspecific(walker_key, NULL);
    stack_files_disown_in_child();
    binary_paths_disown_in_child();
}

static void prepare(void) {
    pthread_key_create(&walker_key, free_walker);
    pthread_atfork(NULL, NULL, disown_in_child);
    own_binary = find_code((uintptr_t)prepare).start;
    interpreter = python_prepare();
}

bool stacks_start(const char *folder) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    bool ready = stack_files_open(folder);
    __atomic_store_n(&stacks_are_wanted, ready, __ATOMIC_RELEASE);
    return ready;
}

void stacks_stop(void) {
    __atomic_store_n(&stacks_are_wanted, false, __ATOMIC_RELAXED);
    stack_files_close();
}

static Walker *make_walker(void) {
    Walker *walker = calloc(1, sizeof *walker);
    if (!walker || pthread_setspecific(walker_key, walker)) {
        free(walker);
        return NULL;
    }
    walker->sites.value_bytes = sizeof(Site *);
    walker->stacks.value_bytes = sizeof(Frame *);
    pthread_attr_t thread;
    if (pthread_getattr_np(pthread_self(), &thread)) return walker;
    void *low;
    size_t size;
    pthread_attr_getstack(&thread, &low, &size);
    pthread_attr_destroy(&thread);
    walker->stack_low = (uintptr_t)low;
    walker->stack_high = walker->stack_low + size;
    return walker;
}

static Site *find_site(Walker *walker, uintptr_t address) {
    Site **known = map_insert(&walker->sites, address);
    /* One byte back is inside the call, where the address itself may be the next function's. */
    if (known && !*known && (*known = malloc(sizeof(Site))))
        **known = (Site){address, NULL, find_code(address - 1)};
    return known ? *known : NULL;
}

#define WORD_AT(address) (*(const uintptr_t *)(address))

/* `frame` is that of a function that keeps a frame pointer. Nothing outside the thread's stack is read. A
 * fiber's stack has no known end, and there the unwinding tables are trusted, as C++ exceptions trust them.
 */
static uint64_t walk(Walker *walker, const uintptr_t *frame, uintptr_t last_binary, uint64_t hash) {
    uintptr_t bp = frame[0], sp = (uintptr_t)(frame + 2);
    uintptr_t end = walker->stack_low <= sp && sp < walker->stack_high ? walker->stack_high : UINTPTR_MAX;
    size_t count = 0;
    for (Site *callee = &walker->start, *site; count < MOST_NATIVE_FRAMES; callee = site) {
        uintptr_t address = WORD_AT(sp - 8);
        site = callee->last_caller;
        if (!site || site->address != address)
            site = callee->last_caller = address ? find_site(walker, address) : NULL;
        if (!site || site->place.start == last_binary) break;
        walker->native[count++] = site;
        hash = mixed(hash, address);

        const UnwindRule rule = site->place.rule;
        uintptr_t next = (rule.frame == AT_SP ? sp : bp) + rule.frame_offset;
        if (rule.frame == STORED_AT_BP) next = sp <= next && next <= end - 8 ? WORD_AT(next) : 0;
        if (rule.frame == NO_CALLER || next < sp + 8 || next > end) break;
        if (rule.bp != BP_UNCHANGED) {
            uintptr_t saved_at = (rule.bp == BP_IN_FRAME ? next : bp) + rule.bp_offset;
            if (saved_at < sp || saved_at > next - 8) break;
            bp = WORD_AT(saved_at);
        }
        sp = next;
    }
    walker->native_count = count;
    return hash;
}

static Frame *make_frames(const Walker *walker) {
    Frame *frame = NULL;
    Text *nothing = text_of("", 0, 0);
    if (walker->python_count == MOST_PYTHON_FRAMES || walker->native_count == MOST_NATIVE_FRAMES)
        frame = frame_of(NULL, nothing, text_of("...", 3, 0), 0, 0);
    for (size_t i = walker->python_count; i--;)
        if (!(frame = python_frame_of(frame, walker->python[i]))) return NULL;
    for (size_t i = walker->native_count; i--;) {
        const Site *site = walker->native[i];
        if (site->place.start == own_binary) continue;
        Text *binary = binary_at(site->place.start, walker->unloads);
        if (!(frame = frame_of(frame, binary, nothing, site->address - 1 - site->place.bias, 0))) return NULL;
    }
    return frame;
}

static Frame *remember(Walker *walker, uint64_t hash) {
    int application_errno = errno;
    if (walker->stacks.count >= MOST_STACKS_REMEMBERED) map_free(&walker->stacks);
    Frame *frame = make_frames(walker), **known = map_insert(&walker->stacks, hash);
    if (known) *known = frame;
    errno = application_errno;
    return frame;
}

Frame *stack_take(void) {
    Walker *walker = pthread_getspecific(walker_key) ?: make_walker();
    if (!walker) return NULL;
    /* Another library may have taken the addresses of one that was unloaded. */
    uint64_t unloads = count_unloads(), hash = 0;
    if (unloads != walker->unloads) forget_code(walker);
    walker->unloads = unloads;
    walker->python_count = interpreter ? python_frames(walker->python, MOST_PYTHON_FRAMES, &hash) : 0;
    hash =
        walk(walker, __builtin_frame_address(0), walker->python_count ? interpreter : UINTPTR_MAX, hash) | 1;
    Frame **known = map_find(&walker->stacks, hash);
    return known ? *known : remember(walker, hash);
}
