/* Questions to the controller. Each has a connection of its own, so fork and close() cannot disturb it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "probe.h"

#define ANSWER_TIMEOUT_SECONDS 60

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static socklen_t address_size;
static bool controller_lost, chosen_by_program;

static void set_address(const char *name) {
    if (!name || strlen(name) >= sizeof address.sun_path - 1) return;
    strcpy(address.sun_path + 1, name); /* the leading NUL makes it an abstract address */
    address_size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
}

/* Read at load time: the application may have cleared its environment by the time it starts HSA. */
__attribute__((constructor)) static void remember_address(void) { set_address(getenv(CONTROLLER_VARIABLE)); }

/* The child of a Python program inherits HSA_TOOLS_LIB and no controller. There the probe does nothing. */
bool controller_is_known(void) {
    if (!address_size) remember_address();
    return address_size;
}

void controller_choose(const char *name) {
    set_address(name);
    chosen_by_program = true;
    controller_lost = false;
}

void controller_disown_in_child(void) {
    if (!chosen_by_program) return;
    address_size = 0;
    controller_lost = false;
}

bool transfer(int connection, void *data, size_t size, bool sending) {
    while (size) {
        ssize_t done = sending ? send(connection, data, size, MSG_NOSIGNAL) : recv(connection, data, size, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) return false;
        data = (char *)data + done;
        size -= done;
    }
    return true;
}

void limit_waits(int connection, int seconds) {
    struct timeval timeout = {.tv_sec = seconds};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

bool is_own_user(int connection, pid_t *peer_pid) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size)) return false;
    if (peer_pid) *peer_pid = peer.pid;
    return peer.uid == geteuid();
}

/* The controller's answers become GPU commands, so they must come from our own user. */
static bool connect_to_controller(int connection) {
    limit_waits(connection, ANSWER_TIMEOUT_SECONDS);
    while (connect(connection, (struct sockaddr *)&address, address_size))
        if (errno != EINTR) return false;
    return is_own_user(connection, NULL);
}

static void *converse(int connection, message_t *message, const void *data) {
    if (!connect_to_controller(connection) || !transfer(connection, message, sizeof *message, true) ||
        !transfer(connection, (void *)data, message->size, true) ||
        !transfer(connection, message, sizeof *message, false))
        return NULL;
    void *answer = malloc(message->size + 1);
    if (answer && transfer(connection, answer, message->size, false)) return answer;
    free(answer);
    return NULL;
}

void *ask(uint32_t question, uint32_t agent_id, const void *data, size_t size, size_t *answer_size) {
    *answer_size = 0;
    if (__atomic_load_n(&controller_lost, __ATOMIC_RELAXED)) return NULL;
    message_t message = {question, probe.settings.process, agent_id, size};
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    void *answer = connection < 0 ? NULL : converse(connection, &message, data);
    if (connection >= 0) close(connection);
    if (answer) {
        *answer_size = message.size;
    } else if (!__atomic_exchange_n(&controller_lost, true, __ATOMIC_RELAXED)) {
        say("the profiler does not answer; the program runs on, with only what is set up already recorded");
    }
    return answer;
}
