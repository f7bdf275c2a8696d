/* What every HTTP request of ours has in common. Its timeouts, and what becomes of its reply, are
 * the caller's to set. */
#pragma once

#include <curl/curl.h>

/* A request that speaks only HTTP and HTTPS, even if redirected, and may run on any thread. The URL
 * is copied. NULL if libcurl cannot start; else to be released with curl_easy_cleanup(). */
CURL *tw_http_request(const char *url);

/* Any path may be NULL. The authorities in `ca_file` replace the system's. */
void tw_http_set_tls(CURL *request, const char *ca_file, const char *cert_file,
                     const char *key_file);

/* The status of the reply; 0 if none came. */
long tw_http_status(CURL *request);
