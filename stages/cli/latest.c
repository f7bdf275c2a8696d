#include "cli/latest.h"

struct kept {
    const struct tw_type *type;
    int64_t revision;
    struct tw_buf body;
};

void tw_latest_put(struct tw_latest *latest, struct tw_str id, int64_t revision,
                   const struct tw_type *type, const void *record)
{
    struct tw_map_entry *entry = tw_map_put(&latest->by_id, id);
    struct kept *kept = entry->value;
    if (kept && kept->revision > revision)
        return;
    if (!kept)
        entry->value = kept = TW_NEW(struct kept);
    kept->type = type;
    kept->revision = revision;
    kept->body.len = 0;
    type->encode(&kept->body, record);
}

const void *tw_latest_record(const struct tw_map_entry *entry, struct tw_arena *arena)
{
    const struct kept *kept = entry->value;
    struct tw_error err;
    return tw_type_decode(kept->type, tw_buf_str(&kept->body), arena, &err);
}

static void free_kept(void *value)
{
    tw_buf_free(&((struct kept *)value)->body);
    free(value);
}

void tw_latest_free(struct tw_latest *latest)
{
    tw_map_free(&latest->by_id, free_kept);
}
