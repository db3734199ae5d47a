/* Records what the kernel driver says of this process: page faults, migrations, unmappings and evictions. It
 * gives a descriptor for each GPU, and writes a line of text there for each event (linux/kfd_ioctl.h). */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "probe.h"

typedef struct {
    uint32_t gpu_id, descriptor;
} EventsRequest;

#define KFD_IOC_SMI_EVENTS _IOWR('K', 0x1f, EventsRequest)
#define EVENT_BIT(event) (1ull << ((event) - 1))
#define WANTED_EVENTS \
    ((EVENT_BIT(KFD_UNMAP_FROM_GPU + 1) - EVENT_BIT(KFD_MIGRATE_START)) | EVENT_BIT(KFD_DROPPED_EVENTS))
#define LONGEST_LINE 128

/* `lock` is held while reading, which the process's end does too. */
static struct {
    pthread_mutex_t lock;
    pid_t owner;
    nfds_t count;
    struct pollfd sources[MAX_AGENTS];
    char unfinished[MAX_AGENTS][LONGEST_LINE]; /* the start of each one's next line */
} listener;

static bool parse_details(const char *text, kfd_record_t *own) {
    char letter = 0;
    switch (own->event) {
    case KFD_MIGRATE_START:
        return sscanf(text, " @%lx(%lx) %x->%x %*x:%*x %d", &own->page, &own->pages, &own->source_gpu,
                      &own->gpu, &own->cause) == 5;
    case KFD_MIGRATE_END:
        return sscanf(text, " @%lx(%lx) %x->%x %d", &own->page, &own->pages, &own->source_gpu, &own->gpu,
                      &own->cause) == 5;
    case KFD_PAGE_FAULT_START:
    case KFD_PAGE_FAULT_END:
        sscanf(text, " @%lx(%x) %c", &own->page, &own->gpu, &letter);
        return (own->cause = letter);
    case KFD_QUEUE_EVICTION: return sscanf(text, " %x %d", &own->gpu, &own->cause) == 2;
    case KFD_QUEUE_RESTORE: /* the letter is there only if it is tried again later */
        sscanf(text, " %x %c", &own->gpu, &letter);
        own->cause = letter;
        return own->gpu;
    case KFD_UNMAP_FROM_GPU:
        return sscanf(text, " @%lx(%lx) %x %d", &own->page, &own->pages, &own->gpu, &own->cause) == 4;
    case KFD_DROPPED_EVENTS: return sscanf(text, " %d", &own->cause) == 1;
    default: return false;
    }
}

static void record_line(const char *line) {
    kfd_record_t parsed = {.thread_id = listener.owner};
    int length = 0;
    sscanf(line, "%x %lu -%*d%n", &parsed.event, &parsed.start, &length);
    if (!length || !parse_details(line + length, &parsed) || !is_tracing(TRACE_KFD)) return;
    parsed.end = parsed.start;
    uint64_t position;
    kfd_record_t *record = stream_append(&probe.kfd_events, 1, &position);
    if (record) *record = parsed;
}

/* False if the source has ended. */
static bool read_lines(int source, char *line) {
    char text[4096];
    ssize_t count = read(source, text, sizeof text);
    for (size_t length = strlen(line), i = 0; (ssize_t)i < count; i++) {
        if (text[i] == '\n') {
            record_line(line);
            length = 0;
        } else if (text[i] && length + 1 < LONGEST_LINE) {
            line[length++] = text[i];
        }
        line[length] = 0;
    }
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

void kfd_events_drain(void) {
    if (listener.owner != getpid() || !lock_is_obtainable(&listener.lock)) return;
    pthread_mutex_lock(&listener.lock);
    while (poll(listener.sources, listener.count, 0) > 0)
        for (nfds_t i = 0; i < listener.count; i++)
            if (listener.sources[i].revents && !read_lines(listener.sources[i].fd, listener.unfinished[i]))
                listener.sources[i].fd = -1;
    pthread_mutex_unlock(&listener.lock);
}

static void *listen_for_events(void *unused) {
    for (struct pollfd sources[MAX_AGENTS];; kfd_events_drain()) {
        pthread_mutex_lock(&listener.lock);
        memcpy(sources, listener.sources, sizeof sources);
        pthread_mutex_unlock(&listener.lock);
        poll(sources, listener.count, -1);
    }
    return unused;
}

/* False past the last node. A CPU, and a GPU that is closed to this process, have the id zero. */
static bool read_gpu_id(uint32_t node, uint32_t *gpu_id) {
    char path[LONGEST_LINE];
    snprintf(path, sizeof path, "/sys/devices/virtual/kfd/kfd/topology/nodes/%u/gpu_id", node);
    FILE *file = fopen(path, "re");
    if (!file) return errno != ENOENT;
    if (fscanf(file, "%u", gpu_id) != 1) *gpu_id = 0;
    fclose(file);
    return true;
}

static void subscribe(int driver, uint32_t gpu_id) {
    EventsRequest request = {gpu_id, 0};
    if (ioctl(driver, KFD_IOC_SMI_EVENTS, &request)) return;
    int source = request.descriptor;
    fcntl(source, F_SETFD, FD_CLOEXEC);
    if (write(source, &(uint64_t){WANTED_EVENTS}, sizeof(uint64_t)) < 0) close(source);
    else listener.sources[listener.count++] = (struct pollfd){.fd = source, .events = POLLIN};
}

void kfd_events_start(void) {
    if (listener.owner == getpid()) return;
    listener = (__typeof__(listener)){.lock = PTHREAD_MUTEX_INITIALIZER, .owner = getpid()};
    int driver = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    for (uint32_t node = 0, gpu_id = 0; node < MAX_AGENTS && read_gpu_id(node, &gpu_id); node++, gpu_id = 0)
        if (gpu_id) subscribe(driver, gpu_id);
    close(driver);
    pthread_t thread;
    if (!listener.count) say("this driver reports no events, so the KFD trace is empty");
    else if (start_thread(&thread, listen_for_events, NULL)) pthread_detach(thread);
}
