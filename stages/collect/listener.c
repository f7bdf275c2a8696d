#include "collect/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"

#define WAKE_MS 20
#define BACKLOG 64

struct connection {
    int sockets[2]; /* the program's, and its partner or -1 */
    void *state;
};

struct session {
    const struct tw_listener *listener;
    int socket;
    TW_VEC(struct connection) connections;
    enum tw_status status;
    struct tw_error *err;
};

static volatile sig_atomic_t program_pid;

static struct sockaddr_un address_of(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, name, strnlen(name, sizeof address.sun_path - 1));
    return address;
}

int tw_connect_abstract(const char *name)
{
    struct sockaddr_un address = address_of(name);
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made >= 0 && connect(made, (struct sockaddr *)&address, sizeof address) == 0)
        return made;
    int cause = errno;
    close(made);
    errno = cause;
    return -1;
}

bool tw_send_all(int socket, struct tw_str bytes)
{
    while (bytes.len) {
        ssize_t sent = send(socket, bytes.ptr, bytes.len, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        bytes = tw_str_skip(bytes, sent < 0 ? 0 : (size_t)sent);
    }
    return true;
}

static void note_outcome(struct session *session, enum tw_status status, const struct tw_error *err)
{
    if (status != TW_OK && session->status == TW_OK) {
        session->status = status;
        *session->err = *err;
    }
}

static void accept_connection(struct session *session)
{
    struct connection added = {{accept4(session->socket, NULL, NULL, SOCK_CLOEXEC), -1}};
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    struct tw_error err;
    if (getsockopt(added.sockets[0], SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 &&
        peer.uid == geteuid()) {
        added.state = session->listener->accept(session->listener->self, added.sockets[0],
                                                &added.sockets[1], &err);
        note_outcome(session, added.state ? TW_OK : TW_FATAL, &err);
    }
    if (added.state)
        TW_VEC_PUSH(&session->connections, added);
    else
        close(added.sockets[0]);
}

/* Returns false when the connection is over. */
static bool read_side(struct session *session, struct connection *connection, bool partner)
{
    static char bytes[TW_KIB(256)];
    ssize_t len = read(connection->sockets[partner], bytes, sizeof bytes);
    if (len <= 0)
        return len < 0 && errno == EINTR;
    struct tw_error err;
    enum tw_status status = session->listener->receive(
        connection->state, (struct tw_str){bytes, (size_t)len}, partner, &err);
    note_outcome(session, status, &err);
    return status == TW_OK;
}

static void close_connection(struct session *session, size_t index)
{
    struct connection *connection = &session->connections.items[index];
    struct tw_error err;
    note_outcome(session, session->listener->close(connection->state, &err), &err);
    close(connection->sockets[0]);
    if (connection->sockets[1] >= 0)
        close(connection->sockets[1]);
    TW_VEC_REMOVE(&session->connections, index, 1);
}

/* Returns false if nothing happened in that time. */
static bool serve(struct session *session, int wait_ms)
{
    size_t count = session->connections.len;
    struct pollfd *polled = tw_alloc((2 * count + 1) * sizeof *polled);
    for (size_t i = 0; i < 2 * count; i++)
        polled[i] = (struct pollfd){session->connections.items[i / 2].sockets[i % 2], POLLIN};
    polled[2 * count] = (struct pollfd){session->socket, POLLIN};
    int ready = poll(polled, 2 * count + 1, wait_ms);

    for (size_t i = count; ready > 0 && i--;) {
        struct connection *connection = &session->connections.items[i];
        bool partner = !polled[2 * i].revents;
        if (polled[2 * i + partner].revents && !read_side(session, connection, partner))
            close_connection(session, i);
    }
    if (ready > 0 && polled[2 * count].revents)
        accept_connection(session);
    free(polled);
    return ready != 0;
}

/* A signal ends the program, so that the recording is then finished in the usual way. */
static void pass_signal_on(int number)
{
    if (program_pid)
        kill(program_pid, number);
    else
        _exit(128 + number);
}

static enum tw_status open_socket(struct session *session, struct tw_error *err)
{
    uint64_t unique = 0;
    char name[64];
    getentropy(&unique, sizeof unique);
    snprintf(name, sizeof name, "tracewarden-%d-%016" PRIx64, getpid(), unique);
    struct sockaddr_un address = address_of(name);
    session->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (session->socket < 0 ||
        bind(session->socket, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(session->socket, BACKLOG) != 0)
        return tw_fail(err, TW_FATAL, "cannot listen on a Unix socket: %s", strerror(errno));
    setenv(session->listener->variable, name, true);
    return TW_OK;
}

static int serve_program(struct session *session, pid_t pid)
{
    program_pid = pid;
    signal(SIGINT, pass_signal_on);
    signal(SIGTERM, pass_signal_on);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0)
        serve(session, WAKE_MS);
    program_pid = 0;
    while (serve(session, session->connections.len ? -1 : 0))
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

enum tw_status tw_listener_run(const struct tw_listener *listener, char *const *argv,
                               int *exit_status, struct tw_error *err)
{
    struct session session = {.listener = listener, .err = err};
    session.status = open_socket(&session, err);
    if (session.status == TW_OK) {
        pid_t pid;
        int failure = posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
        if (failure)
            session.status =
                tw_fail(err, TW_FATAL, "cannot run %s: %s", argv[0], strerror(failure));
        else
            *exit_status = serve_program(&session, pid);
    }
    close(session.socket);
    TW_VEC_FREE(&session.connections);
    return session.status;
}
