/* The bytes of one memory that have been given a value. Short writes set a bit for each byte; long
 * ones are kept as spans, so that an upload of gigabytes costs no more than one of kilobytes. */
#pragma once

#include "sanitize/pages.h"
#include "schemas/memory_state.h"

struct tw_written {
    struct tw_pages bits;
    struct tw_byte_span_list spans; /* in order, and apart */
};

/* A span that would pass the end of the address space stops there. */
static inline struct tw_byte_span tw_span_at(uint64_t address, uint64_t size)
{
    return (struct tw_byte_span){address, address + TW_MIN(size, UINT64_MAX - address)};
}

struct tw_written tw_written_new(size_t *held_bytes);
void tw_written_add(struct tw_written *written, struct tw_byte_span span);
void tw_written_remove(struct tw_written *written, struct tw_byte_span span);

/* How many bytes of the span have no value. */
uint64_t tw_written_missing(const struct tw_written *written, struct tw_byte_span span);

/* The first of them. There must be one. */
uint64_t tw_written_first_missing(const struct tw_written *written, struct tw_byte_span span);

void tw_written_save(const struct tw_written *written, struct tw_memory_state *saved,
                     struct tw_arena *arena);
bool tw_written_load(struct tw_written *written, const struct tw_memory_state *saved);
void tw_written_clear(struct tw_written *written);
