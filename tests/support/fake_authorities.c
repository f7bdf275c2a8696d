/* Preloaded, it moves libcurl's built-in places of the system's authorities, a file and a folder,
 * to $FAKE_CA_FILE and $FAKE_CA_FOLDER. libcurl has no variable of its own for them. */
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>

CURL *curl_easy_init(void)
{
    CURL *(*real_init)(void) = (CURL * (*)(void)) dlsym(RTLD_NEXT, "curl_easy_init");
    CURL *curl = real_init();
    curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("FAKE_CA_FILE"));
    curl_easy_setopt(curl, CURLOPT_CAPATH, getenv("FAKE_CA_FOLDER"));
    return curl;
}
