/* What classify remembers for later events: a bounded table for each kind of note, in which the
 * least recently used gives way. classify_state.avsc says what the kinds and fields mean.
 * All zeros is an empty set. */
#pragma once

#include "base/map.h"
#include "schemas/classify_state.h"

#define TW_NOTES_OF_A_KIND 4096

struct tw_notes {
    struct tw_map of_kind[TW_NOTE_KIND_SYMBOL_COUNT];
    size_t held_bytes;
    bool overflowed;
};

static inline bool tw_notes_any(const struct tw_notes *notes, enum tw_note_kind kind)
{
    return notes->of_kind[kind].len > 0;
}

/* NULL if there is none. The caller may change a note's numbers and flags in place. */
struct tw_note *tw_notes_find(struct tw_notes *notes, enum tw_note_kind kind, struct tw_str key);

/* Keeps a copy, in place of the note with that kind and key, from which it may borrow. */
__attribute__((returns_nonnull)) struct tw_note *tw_notes_put(struct tw_notes *notes,
                                                              const struct tw_note *given);
void tw_notes_drop(struct tw_notes *notes, enum tw_note_kind kind, struct tw_str key);

/* The note of an entry of `of_kind`. */
struct tw_note *tw_note_at(const struct tw_map_entry *entry);

struct tw_note_list tw_notes_save(const struct tw_notes *notes, struct tw_arena *arena);
void tw_notes_free(struct tw_notes *notes);
