/* The thread that waits for `rocprofpy attach`, and leads one attachment at a time. pyhsa/_attach.py has the
 * conversation. All the waiting is done here, so the program is left as well if that command is killed. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "attach.h"
#include "probe.h"

#define PATIENCE_WITH_EARLIER_WORK (5 * SECOND)
#define PATIENCE_WITHOUT_PROGRESS (10 * SECOND)
#define SECONDS_FOR_A_MESSAGE 10
enum { CLOSE_LOOK_MS = 2, IDLE_LOOK_MS = 100, LISTENER_LOOK_MS = 2000 };

/* Programs close descriptors that are not theirs, and then get the same numbers for their own. */
typedef struct {
    int descriptor;
    ino_t inode;
} Socket;

#define NO_SOCKET ((Socket){-1, 0})
static Socket listener = NO_SOCKET, client = NO_SOCKET;
static pid_t client_pid;
static bool is_listening;
/* As it was when the runtime started. Programs that set their title overwrite what /proc shows. */
static char *environment;
static size_t environment_bytes;

bool attach_is_allowed(void) {
    const char *value = getenv(ATTACHABLE_VARIABLE);
    return value && !strcmp(value, "1");
}

static Socket own(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) ? NO_SOCKET : (Socket){descriptor, status.st_ino};
}

static bool is_still_ours(Socket socket) {
    return socket.descriptor >= 0 && own(socket.descriptor).inode == socket.inode;
}

static void hang_up(Socket *socket) {
    if (is_still_ours(*socket)) close(socket->descriptor);
    *socket = NO_SOCKET;
}

/* The address is abstract, so it leaves no file. Containers can share those, and have the same pids. */
static Socket open_listener(void) {
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s-%lu-%d",
                          ATTACH_ADDRESS_START, (unsigned long)pids.st_ino, getpid());
    Socket made = own(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!bind(made.descriptor, (struct sockaddr *)&address,
              offsetof(struct sockaddr_un, sun_path) + 1 + length) &&
        !listen(made.descriptor, SOMAXCONN))
        return made;
    SAY_ONCE("cannot listen for `rocprofpy attach` (%m); the program runs on");
    hang_up(&made);
    return made;
}

/* An attachment sends the GPU commands and writes files, so only our own user is even greeted. */
static Socket accept_own_user(pid_t *pid) {
    Socket caller = own(accept4(listener.descriptor, NULL, NULL, SOCK_CLOEXEC));
    if (caller.descriptor < 0) sleep_for(10 * MILLISECOND); /* the process may be out of descriptors */
    if (!is_own_user(caller.descriptor, pid)) hang_up(&caller);
    else limit_waits(caller.descriptor, SECONDS_FOR_A_MESSAGE);
    return caller;
}

static bool greet(Socket caller, uint32_t state) {
    attach_greeting_t greeting = {ABI_CHECKSUM, state, client_pid,
                                  state == ATTACH_READY ? environment_bytes : 0};
    return transfer(caller.descriptor, &greeting, sizeof greeting, true) &&
           transfer(caller.descriptor, environment, greeting.environment_bytes, true);
}

/* Waits, and meanwhile turns other callers away. True if the client has spoken, or has gone. */
static bool client_speaks(int milliseconds) {
    struct pollfd sockets[] = {{client.descriptor, POLLIN, 0}, {listener.descriptor, POLLIN, 0}};
    poll(sockets, is_still_ours(listener) ? 2 : 1, milliseconds);
    if (sockets[0].revents || !is_still_ours(client)) return true;
    pid_t pid;
    Socket other = sockets[1].revents && is_still_ours(listener) ? accept_own_user(&pid) : NO_SOCKET;
    if (other.descriptor >= 0) greet(other, ATTACH_BUSY);
    hang_up(&other);
    return false;
}

static bool exchange(void *data, size_t size, bool sending) {
    return is_still_ours(client) && transfer(client.descriptor, data, size, sending);
}

static void collect_until_told(void) {
    for (uint64_t since = monotonic_time();
         attachment_is_crowded() && monotonic_time() - since < PATIENCE_WITH_EARLIER_WORK;)
        if (client_speaks(CLOSE_LOOK_MS)) return;
    uint8_t state = attachment_is_crowded() ? ATTACH_CROWDED : ATTACH_COLLECTING;
    attachment_collect(true);
    exchange(&state, 1, true);
    while (attachment_is_open() && !client_speaks(attachment_is_crowded() ? CLOSE_LOOK_MS : IDLE_LOOK_MS)) {
    }
    attachment_collect(false);
}

/* Waits through a long queue, but not for a kernel that never ends. Other callers wait their turn. */
static void wait_for_recorded_kernels(void) {
    char byte;
    if (is_still_ours(client)) recv(client.descriptor, &byte, 1, MSG_DONTWAIT);
    for (uint64_t left, least = UINT64_MAX, since = 0; (left = attachment_unfinished());) {
        if (left < least) since = monotonic_time();
        least = left;
        if (monotonic_time() - since > PATIENCE_WITHOUT_PROGRESS) return;
        if (is_still_ours(client) && recv(client.descriptor, &byte, 1, MSG_DONTWAIT) == 1) return;
        attachment_is_crowded();
        sleep_for(CLOSE_LOOK_MS * MILLISECOND);
    }
}

static void serve_client(void) {
    uint32_t readiness = attachment_readiness();
    if (!greet(client, readiness) || readiness != ATTACH_READY) return;
    while (!client_speaks(IDLE_LOOK_MS)) {
    }
    attach_request_t request;
    if (!exchange(&request, sizeof request, false)) return;
    request.controller[sizeof request.controller - 1] = 0;
    if (!attachment_begin(request.controller)) {
        exchange(&(uint8_t){ATTACH_FAILED}, 1, true);
        return;
    }
    collect_until_told();
    wait_for_recorded_kernels();
    attachment_end();
}

static void *run(void *unused) {
    prctl(PR_SET_NAME, "rocprofpy-attach");
    for (;;) {
        if (!is_still_ours(listener)) listener = open_listener();
        struct pollfd callers = {listener.descriptor, POLLIN, 0};
        if (poll(&callers, 1, LISTENER_LOOK_MS) <= 0 || !is_still_ours(listener)) continue;
        client = accept_own_user(&client_pid);
        if (client.descriptor >= 0) serve_client();
        hang_up(&client);
    }
    return unused;
}

static void copy_environment(void) {
    free(environment);
    FILE *copy = open_memstream(&environment, &environment_bytes);
    for (char **variable = environ; copy && variable && *variable; variable++)
        fwrite(*variable, 1, strlen(*variable) + 1, copy);
    if (copy) fclose(copy);
}

static void disown_in_child(void) {
    hang_up(&listener);
    hang_up(&client);
    is_listening = false;
    attachment_disown_in_child();
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, disown_in_child); }

void attach_listen(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_listening || !attach_is_allowed()) return;
    pthread_once(&once, watch_forks);
    copy_environment();
    listener = open_listener();
    pthread_t thread;
    is_listening = start_thread(&thread, run, NULL);
    if (is_listening) pthread_detach(thread);
    else hang_up(&listener);
}
