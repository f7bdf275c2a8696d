/* Runs a program and takes the connections that it, or its children, make to a Unix socket in the
 * abstract namespace. Only the user's own processes are let in. */
#pragma once

#include "base/error.h"
#include "base/str.h"

struct tw_listener {
    const char *variable; /* of the program's environment: it gets the socket's name */
    void *self;

    /* Returns the connection's state, or NULL with the cause. It may open a socket of its own, as
     * `*partner`, which is then read too. Both are closed for it. */
    void *(*accept)(void *self, int socket, int *partner, struct tw_error *err);
    enum tw_status (*receive)(void *connection, struct tw_str bytes, bool from_partner,
                              struct tw_error *err);
    /* Frees the state. */
    enum tw_status (*close)(void *connection, struct tw_error *err);
};

/* Returns when the program has ended and its connections have closed. `*exit_status` is as a shell
 * gives it. A connection that fails is closed, and the first failure is what is returned. */
enum tw_status tw_listener_run(const struct tw_listener *listener, char *const *argv,
                               int *exit_status, struct tw_error *err);

/* A connection to the socket of that name, padded with zeros to a whole address; or -1. */
int tw_connect_abstract(const char *name);

/* False if the other side is gone. */
bool tw_send_all(int socket, struct tw_str bytes);
