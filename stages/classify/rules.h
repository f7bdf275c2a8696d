/* The one table that says what each code means, and the operator's rules that come before it. */
#pragma once

#include "base/error.h"
#include "schemas/code_event.h"
#include "schemas/severity.h"

/* X(id, name, kind from a runtime, its severity, kind from a driver, its severity) */
/* clang-format off */
#define TW_CLASSES(X) \
    X(IGNORE, "ignore", NULL, INFO, NULL, INFO) \
    X(ECHO, "echo", "api.benign", INFO, "device.notice", INFO) \
    X(INFO, "info", "api.benign", INFO, "device.notice", INFO) \
    X(BENIGN, "benign", "api.benign", INFO, "device.notice", INFO) \
    X(PROBE, "probe", "api.probe", INFO, "device.notice", INFO) \
    X(NODEVICE, "nodevice", "api.nodevice", WARNING, "device.suspect", WARNING) \
    X(CAPACITY, "capacity", "api.capacity", ERROR, "device.app", WARNING) \
    X(SETUP, "setup", "api.setup", ERROR, "device.app", WARNING) \
    X(APP, "app", "api.app", ERROR, "device.app", WARNING) \
    X(PEER_TIMEOUT, "peer_timeout", "api.peer_timeout", ERROR, "device.app", WARNING) \
    X(SUSPECT, "suspect", "api.suspect", ERROR, "device.suspect", WARNING) \
    X(HARDWARE, "hardware", "api.hardware", CRITICAL, "device.hardware", CRITICAL)
/* clang-format on */

/* From the harmless to the worst. */
enum tw_class {
#define X(id, ...) TW_CLASS_##id,
    TW_CLASSES(X)
#undef X
};

extern const char *const tw_class_names[]; /* ends with NULL */

#define TW_SOURCE_BIT(source) (1U << (source))

/* Each pattern may have * and ?, and alternatives divided by |; NULL matches anything.
 * Where an echo has nothing to fold into, the next rule that matches decides. */
struct tw_rule {
    unsigned sources;
    const char *code; /* the whole of it */
    enum tw_class class;
    const char *meaning; /* ends the message; NULL in an operator's rule keeps the table's */
    const char *action;
    const char *api;   /* the whole of it */
    const char *text;  /* any part of the line */
    const char *after; /* any part of the error lines before it */
    bool sticks;       /* the process's later calls return the same code */
    bool spans;        /* one fault takes several such lines */
    bool of_causes;    /* for error lines that explain all the process's later failures */
};

struct tw_rule_list {
    const struct tw_rule *items;
    size_t len;
};
extern const struct tw_rule_list tw_built_in_rules;

/* All zeros is the built-in table alone. */
struct tw_rules {
    struct tw_arena arena;
    TW_VEC(struct tw_rule) own;
};

enum tw_status tw_rules_read(struct tw_rules *rules, const char *path, struct tw_error *err);
void tw_rules_free(struct tw_rules *rules);

/* The first rule that matches. For a cause there may be none, which gives the class ignore. */
struct tw_rule tw_rules_match(const struct tw_rules *rules, const struct tw_code_event *event,
                              struct tw_str after, bool skip_echoes);

bool tw_is_driver(enum tw_code_source source);
const char *tw_class_kind(enum tw_class class, enum tw_code_source source);
enum tw_severity tw_class_severity(enum tw_class class, enum tw_code_source source);
