/* An HTTP server on loopback, in a thread of this process, that stands in for the schema registry
 * and for the receivers of alerts. It starts at the first need. */
#pragma once

#include "base/str.h"

const char *fuzz_server_url(void);

/* Each line of the script is one reply, "STATUS BODY". After the last come only 404s. */
void fuzz_server_script(struct tw_str script);
