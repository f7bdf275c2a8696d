#include "collect/relay.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "collect/listener.h"

#define SOCKET_VARIABLE "MSOP_SOCKET_PATH"

struct relay {
    const char *path;
    char *tool_socket;
    unsigned connections;
};

struct recording {
    int program, tool;
    char *path;
    gzFile file;
    int failure; /* an errno. The program is not to suffer for it, so relaying goes on. */
};

static char *path_of(const struct relay *relay, unsigned number)
{
    if (number == 0)
        return tw_format("%s", relay->path);
    struct tw_str stem = tw_str_of(relay->path);
    const char *suffix = tw_eat_suffix(&stem, ".gz") ? ".gz" : "";
    return tw_format("%.*s.%u%s", TW_STR_ARG(stem), number, suffix);
}

static void *accept_device(void *self, int socket, int *partner, struct tw_error *err)
{
    struct relay *relay = self;
    *partner = tw_connect_abstract(relay->tool_socket);
    if (*partner < 0)
        return tw_fail(err, NULL, "cannot reach mssanitizer at the socket \"%s\": %s",
                       relay->tool_socket, strerror(errno));
    struct recording *recording = TW_NEW(struct recording);
    *recording = (struct recording){socket, *partner, path_of(relay, relay->connections++)};
    bool compressed = tw_str_ends(tw_str_of(recording->path), ".gz");
    recording->file = gzopen(recording->path, compressed ? "wbe1" : "wbeT");
    recording->failure = recording->file ? 0 : errno;
    return recording;
}

static enum tw_status forward(void *connection, struct tw_str bytes, bool from_tool,
                              struct tw_error *err)
{
    struct recording *recording = connection;
    if (from_tool) {
        /* A program that has gone may still have bytes waiting here. */
        tw_send_all(recording->program, bytes);
        return TW_OK;
    }
    if (!recording->failure && gzwrite(recording->file, bytes.ptr, (unsigned)bytes.len) == 0)
        recording->failure = errno ? errno : EIO;
    return tw_send_all(recording->tool, bytes)
               ? TW_OK
               : tw_fail(err, TW_FATAL, "mssanitizer closed its socket: %s", strerror(errno));
}

static enum tw_status close_recording(void *connection, struct tw_error *err)
{
    struct recording *recording = connection;
    if (recording->file && gzclose(recording->file) != Z_OK && !recording->failure)
        recording->failure = errno ? errno : EIO;
    enum tw_status status = TW_OK;
    if (recording->failure)
        status = tw_fail(err, TW_FATAL, "%s cannot be written: %s", recording->path,
                         strerror(recording->failure));
    free(recording->path);
    free(recording);
    return status;
}

enum tw_status tw_relay(const char *path, char *const *argv, int *exit_status, struct tw_error *err)
{
    const char *tool_socket = getenv(SOCKET_VARIABLE);
    if (!tool_socket || !*tool_socket)
        return tw_fail(err, TW_FATAL,
                       SOCKET_VARIABLE " is not set: run this under the tool, as in "
                                       "mssanitizer -- tracewarden relay -o FILE PROGRAM");
    struct relay relay = {.path = path, .tool_socket = tw_format("%s", tool_socket)};
    struct tw_listener listener = {SOCKET_VARIABLE, &relay, accept_device, forward,
                                   close_recording};
    enum tw_status status = tw_listener_run(&listener, argv, exit_status, err);
    if (status == TW_OK && relay.connections == 0)
        status = tw_fail(err, TW_FATAL, "%s never connected, so nothing was recorded", argv[0]);
    free(relay.tool_socket);
    return status;
}
