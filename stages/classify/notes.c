#include "classify/notes.h"

struct kept {
    struct tw_note note;
    struct tw_arena arena; /* holds what the note points to */
};

struct tw_note *tw_note_at(const struct tw_map_entry *entry)
{
    return &((struct kept *)entry->value)->note;
}

struct tw_note *tw_notes_find(struct tw_notes *notes, enum tw_note_kind kind, struct tw_str key)
{
    struct tw_map_entry *entry = tw_map_find(&notes->of_kind[kind], key);
    if (!entry)
        return NULL;
    tw_map_touch(&notes->of_kind[kind], entry);
    return tw_note_at(entry);
}

static size_t weight(const struct kept *kept)
{
    return sizeof(struct tw_map_entry) + sizeof *kept + kept->arena.held_bytes;
}

static void free_kept(void *value)
{
    tw_arena_free(&((struct kept *)value)->arena);
    free(value);
}

void tw_notes_drop(struct tw_notes *notes, enum tw_note_kind kind, struct tw_str key)
{
    struct tw_map_entry *entry = tw_map_find(&notes->of_kind[kind], key);
    if (!entry)
        return;
    struct kept *kept = tw_map_remove(&notes->of_kind[kind], entry);
    notes->held_bytes -= weight(kept);
    free_kept(kept);
}

struct tw_note *tw_notes_put(struct tw_notes *notes, const struct tw_note *given)
{
    struct kept *kept = TW_NEW(struct kept);
    struct tw_note *note = &kept->note;
    *note = *given;
    note->key = tw_arena_copy(&kept->arena, given->key);
    note->finding = tw_arena_copy(&kept->arena, given->finding);
    note->text = tw_arena_copy(&kept->arena, given->text);
    if (given->has_event)
        note->event = *(struct tw_code_event *)tw_type_clone(&tw_code_event_type, &given->event,
                                                             &kept->arena);

    struct tw_map *table = &notes->of_kind[note->kind];
    tw_notes_drop(notes, note->kind, note->key);
    if (table->len >= TW_NOTES_OF_A_KIND) {
        tw_notes_drop(notes, note->kind, table->oldest->key);
        notes->overflowed = true;
    }
    tw_map_put(table, note->key)->value = kept;
    notes->held_bytes += weight(kept);
    return note;
}

struct tw_note_list tw_notes_save(const struct tw_notes *notes, struct tw_arena *arena)
{
    size_t count = 0;
    for (size_t kind = 0; kind < TW_LEN(notes->of_kind); kind++)
        count += notes->of_kind[kind].len;
    struct tw_note_list saved = {.items = TW_ARENA_ARRAY(arena, struct tw_note, count)};
    for (size_t kind = 0; kind < TW_LEN(notes->of_kind); kind++)
        TW_MAP_EACH (entry, &notes->of_kind[kind])
            saved.items[saved.len++] = *tw_note_at(entry);
    return saved;
}

void tw_notes_free(struct tw_notes *notes)
{
    for (size_t kind = 0; kind < TW_LEN(notes->of_kind); kind++)
        tw_map_free(&notes->of_kind[kind], free_kept);
    *notes = (struct tw_notes){0};
}
