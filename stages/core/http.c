#include "core/http.h"

CURL *tw_http_request(const char *url)
{
    CURL *request = curl_easy_init();
    if (!request)
        return NULL;
    curl_easy_setopt(request, CURLOPT_URL, url);
    curl_easy_setopt(request, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    return request;
}

void tw_http_set_tls(CURL *request, const char *ca_file, const char *cert_file,
                     const char *key_file)
{
    curl_easy_setopt(request, CURLOPT_SSLCERT, cert_file);
    curl_easy_setopt(request, CURLOPT_SSLKEY, key_file);
    if (ca_file) {
        /* The system's authorities are in a file and in a folder, and libcurl searches both. */
        curl_easy_setopt(request, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(request, CURLOPT_CAPATH, NULL);
    }
}

long tw_http_status(CURL *request)
{
    long status = 0;
    curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    return status;
}
