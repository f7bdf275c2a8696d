#include "resolve/catalogue/debuginfod.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "core/http.h"

#define CONNECT_SECONDS 5L
#define STALL_SECONDS 60L
#define LARGEST_FILE_BYTES ((curl_off_t)8 << 30)

const char *const tw_debuginfod_kinds[] = {"executable", "debuginfo", NULL};

static int should_abort(void *cancelled, curl_off_t expected, curl_off_t received,
                        curl_off_t to_send, curl_off_t sent)
{
    (void)expected;
    (void)to_send;
    (void)sent;
    return atomic_load((const atomic_bool *)cancelled) || received > LARGEST_FILE_BYTES;
}

static bool download(const char *url, FILE *file, const atomic_bool *cancelled)
{
    CURL *curl = tw_http_request(url);
    if (!curl)
        return false;
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 3L);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, file);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1024L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_abort);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, cancelled);

    CURLcode result = curl_easy_perform(curl);
    long status = tw_http_status(curl);
    curl_easy_cleanup(curl);
    if (result != CURLE_OK && !atomic_load(cancelled))
        tw_log(TW_LOG_WARNING, "debuginfod: %s", curl_easy_strerror(result));
    else if (result == CURLE_OK && status != 200 && status != 404)
        tw_log(TW_LOG_WARNING, "debuginfod: the server answered %ld", status);
    return result == CURLE_OK && status == 200;
}

/* The file gets its name only when it is whole. */
static bool download_to(const char *path, const char *url, const atomic_bool *cancelled)
{
    char *partial = tw_format("%s.XXXXXX", path);
    int fd = mkstemp(partial);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "wb");
    if (!file)
        tw_log(TW_LOG_WARNING, "%s: %s", partial, strerror(errno));
    bool whole = file && download(url, file, cancelled);
    whole = file && fclose(file) == 0 && whole && rename(partial, path) == 0;
    if (!whole && fd >= 0)
        unlink(partial);
    free(partial);
    return whole;
}

char *tw_debuginfod_fetch(const struct tw_catalogue_options *options, struct tw_str id,
                          const char *kind, const atomic_bool *cancelled)
{
    char *path = tw_format("%s/%.*s.%s", options->download_folder, TW_STR_ARG(id), kind);
    bool found = access(path, R_OK) == 0;
    for (size_t i = 0; !found && i < options->servers.len; i++) {
        struct tw_str server = tw_str_of(options->servers.items[i]);
        tw_eat_suffix(&server, "/");
        char *url = tw_format("%.*s/buildid/%.*s/%s", TW_STR_ARG(server), TW_STR_ARG(id), kind);
        found = download_to(path, url, cancelled);
        free(url);
    }
    if (!found)
        free(path);
    return found ? path : NULL;
}
