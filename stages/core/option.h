/* An option is declared once. Parsing, --help, the environment, the configuration file and the
 * reference all come from that declaration. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* Each names the C type of the field that it fills. */
enum tw_option_type {
    TW_OPT_FLAG,     /* bool; --no-NAME turns it off */
    TW_OPT_TEXT,     /* const char *; NULL if it has no value */
    TW_OPT_LIST,     /* struct tw_texts; may be repeated */
    TW_OPT_CHOICE,   /* an enum or int: the index among `choices` */
    TW_OPT_COUNT,    /* int64_t */
    TW_OPT_REAL,     /* double */
    TW_OPT_SIZE,     /* size_t, in bytes */
    TW_OPT_DURATION, /* int64_t, in microseconds */
    TW_OPT_TIME,     /* int64_t: RFC 3339, a date, "now" or "-2h"; 0 if it has no value */
};

struct tw_texts {
    const char **items;
    size_t len, cap;
};

struct tw_option {
    const char *name;
    enum tw_option_type type;
    size_t offset;       /* of the field, in the set's object */
    const char *initial; /* the default, as it would be typed; NULL leaves zero */
    const char *help;
    const char *value_name;     /* for --help; each type has a usual one */
    const char *const *choices; /* ends with NULL */
    double min, max;            /* in the field's unit; a max of 0 means none */
    char letter;
    bool required; /* of a text: the command does not start without it */
    /* Other commands mean something else by this name, so the environment and the part of the
     * configuration that is for all commands do not set it. */
    bool unshared;
};

/* Options that fill one object. Two sets may declare the same name: both get the value. */
struct tw_option_set {
    const char *title;
    size_t object_size;
    const struct tw_option *options; /* ends with {0}; may be NULL */
};

/* `text` must outlive the object. */
enum tw_status tw_option_store(const struct tw_option *option, void *object, const char *text,
                               struct tw_error *err);

/* A zeroed object with the defaults stored. */
__attribute__((returns_nonnull)) void *tw_option_set_new(const struct tw_option_set *set);
void tw_option_set_free(const struct tw_option_set *set, void *object);

const struct tw_option *tw_option_set_find(const struct tw_option_set *set, struct tw_str name);

/* Appends "-b, --brokers LIST". */
void tw_option_synopsis(const struct tw_option *option, struct tw_buf *out);

/* Appends the help, with the choices and the default. */
void tw_option_describe(const struct tw_option *option, struct tw_buf *out);

/* Appends "TW_IDLE_TIMEOUT". */
void tw_option_variable(const struct tw_option *option, struct tw_buf *out);
