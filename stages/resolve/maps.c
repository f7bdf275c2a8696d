#include "resolve/maps.h"

static uint64_t end_of(const struct tw_mapping *mapping)
{
    return mapping->start + mapping->size;
}

void tw_maps_add(struct tw_mapping_list *maps, struct tw_mapping added)
{
    added.size = TW_MIN(added.size, UINT64_MAX - added.start);
    if (!added.size)
        return;
    struct tw_mapping_list result = {0};
    TW_VEC_EACH (old, maps) {
        struct tw_mapping below = *old;
        below.size = TW_MIN(end_of(old), added.start) - old->start;
        if (old->start < added.start)
            TW_VEC_PUSH(&result, below);
    }
    TW_VEC_PUSH(&result, added);
    TW_VEC_EACH (old, maps) {
        struct tw_mapping above = *old;
        above.start = TW_MAX(old->start, end_of(&added));
        above.size = end_of(old) - above.start;
        above.offset += above.start - old->start;
        if (end_of(old) > end_of(&added))
            TW_VEC_PUSH(&result, above);
    }
    TW_VEC_FREE(maps);
    *maps = result;
}

static const struct tw_mapping *mapping_at(const struct tw_mapping_list *maps, uint64_t pc)
{
    const struct tw_mapping *found = maps->items;
    for (size_t count = maps->len, half; (half = count / 2) > 0; count -= half)
        found += found[half].start <= pc ? half : 0;
    return maps->len && pc - found->start < found->size ? found : NULL;
}

void tw_maps_explain(const struct tw_mapping_list *maps, struct tw_raw_frame *frame)
{
    const struct tw_mapping *holder = frame->has_pc ? mapping_at(maps, frame->pc) : NULL;
    if (holder && !frame->inlined &&
        (!frame->module.len ||
         tw_str_eq(tw_str_basename(frame->module), tw_str_basename(holder->path)))) {
        frame->module = holder->path;
        frame->module_id = frame->module_id.len ? frame->module_id : holder->module_id;
        frame->offset = frame->pc - holder->start + holder->offset;
        frame->has_offset = true;
        return;
    }
    /* Not a pc, then: perf has printed the offset. */
    TW_VEC_EACH (mapping, maps)
        if (frame->has_offset && !frame->module_id.len &&
            frame->offset - mapping->offset < mapping->size &&
            tw_str_eq(mapping->path, frame->module))
            frame->module_id = mapping->module_id;
}
