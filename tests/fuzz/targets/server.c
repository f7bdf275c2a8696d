#include "server.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <unistd.h>

#include "harness.h"

static struct {
    int socket;
    char url[32];
    pthread_mutex_t lock; /* of the script */
    struct tw_buf script;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

void fuzz_server_script(struct tw_str script)
{
    pthread_mutex_lock(&server.lock);
    tw_buf_set(&server.script, script);
    pthread_mutex_unlock(&server.lock);
}

static void next_reply(struct tw_buf *reply)
{
    pthread_mutex_lock(&server.lock);
    struct tw_str rest = tw_buf_str(&server.script);
    struct tw_str body = tw_eat_field(&rest, '\n');
    uint64_t status;
    if (!tw_eat_u64(&body, &status) || status < 200 || status > 599)
        status = 404;
    tw_buf_printf(reply, "HTTP/1.1 %d -\r\nContent-Length: %zu\r\n\r\n", (int)status, body.len);
    tw_buf_add(reply, body);
    tw_buf_consume(&server.script, server.script.len - rest.len);
    pthread_mutex_unlock(&server.lock);
}

/* It ends with a reset, or thousands of connections a second would use up the machine's ports. */
static void answer(int client)
{
    char ignored[TW_KIB(16)];
    struct tw_buf reply = {0};
    if (read(client, ignored, sizeof ignored) > 0) {
        next_reply(&reply);
        send(client, reply.data, reply.len, MSG_NOSIGNAL);
        tw_buf_free(&reply);
    }
    while (read(client, ignored, sizeof ignored) > 0)
        ;
    struct linger at_once = {.l_onoff = 1};
    setsockopt(client, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    close(client);
}

static void *serve(void *unused)
{
    for (;;) {
        int client = accept4(server.socket, NULL, NULL, SOCK_CLOEXEC);
        if (client >= 0)
            answer(client);
    }
    return unused;
}

const char *fuzz_server_url(void)
{
    if (*server.url)
        return server.url;
    setenv("no_proxy", "*", true);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    pthread_t thread = 0;
    server.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    fuzz_require(bind(server.socket, (struct sockaddr *)&address, size) == 0 &&
                     getsockname(server.socket, (struct sockaddr *)&address, &size) == 0 &&
                     listen(server.socket, 8) == 0 &&
                     pthread_create(&thread, NULL, serve, NULL) == 0,
                 "cannot serve on loopback");
    pthread_detach(thread);
    snprintf(server.url, sizeof server.url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    return server.url;
}
