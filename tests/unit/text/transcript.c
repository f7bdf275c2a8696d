#include "text/transcript.h"

#include <criterion/criterion.h>

#include "base/clock.h"

#define NOW "2026-06-01T00:00:00Z"

static struct tw_buf written;

static void write_down(struct tw_lines *lines, const struct tw_line *line, uint64_t marks,
                       struct tw_decoding *d)
{
    (void)d;
    bool awaited = marks || lines->wanted || line->after_hole;
    lines->wanted = marks && tw_str_ends(line->text, "\\");
    if (!awaited)
        return;
    tw_buf_printf(&written, "%ld%s%s%s%s%s", line->number, line->number_unsure ? "?" : "",
                  line->after_hole ? " hole" : "", line->cut ? " cut" : "",
                  line->in_container ? " container" : "", line->from_kernel ? " kernel" : "");
    if (line->host.len)
        tw_buf_printf(&written, " @%.*s", TW_STR_ARG(line->host));
    if (line->has_uptime)
        tw_buf_printf(&written, " +%ld", line->uptime_us);
    if (line->has_time) {
        tw_buf_add_char(&written, ' ');
        tw_time_format(&written, line->time_us);
    }
    tw_buf_printf(&written, "|%.*s\n", TW_STR_ARG(tw_str_take(line->text, 60)));
}

static void discard(struct tw_outlet *outlet, enum tw_topic topic, struct tw_str key,
                    const void *record)
{
    (void)outlet, (void)topic, (void)key, (void)record;
}

static struct tw_lines fresh(const struct tw_matcher *matcher)
{
    return (struct tw_lines){
        .matcher = matcher, .longest_bytes = LONGEST_BYTES, .show = write_down};
}

static void restart(struct tw_lines *lines, struct tw_context *ctx)
{
    struct tw_text_state saved = {0};
    struct tw_lines next = fresh(lines->matcher);
    tw_lines_save(lines, &saved, ctx->scratch);
    cr_assert_eq(tw_lines_load(&next, &saved, ctx->err), TW_OK);
    next.wanted = lines->wanted;
    tw_lines_free(lines);
    *lines = next;
    tw_arena_reset(ctx->scratch);
}

static void read_in_pieces(const struct tw_matcher *matcher, struct tw_str input, size_t size)
{
    struct tw_arena scratch = {0};
    struct tw_error err;
    struct tw_outlet outlet = {.emit = discard};
    struct tw_context ctx = {.scratch = &scratch, .err = &err, .outlet = &outlet};
    struct tw_str now = TW_STR(NOW);
    tw_eat_time(&now, &ctx.now_us);
    struct tw_tally tally = {0};
    struct tw_origin origin = {.file = TW_STR("job.log")};
    struct tw_decoding d = {.ctx = &ctx, .origin = &origin, .tally = &tally};

    struct tw_lines lines = fresh(matcher);
    for (struct tw_str rest = input; rest.len;) {
        struct tw_piece piece = {.after_hole = tw_eat(&rest, HOLE)};
        d.lost_bytes |= piece.after_hole;
        piece.offset = input.len - rest.len;
        piece.bytes = tw_str_take(rest, TW_MIN(size, tw_str_find(rest, HOLE)));
        tw_lines_feed(&lines, &piece, &d);
        rest = tw_str_skip(rest, piece.bytes.len);
        restart(&lines, &ctx);
    }
    tw_lines_finish(&lines, &d);

    TW_MAP_EACH (entry, &tally.entries) {
        const struct tw_finding *finding = tw_tally_find(&tally, entry->key);
        tw_buf_printf(&written, "%.*s %lu\n", TW_STR_ARG(finding->kind), finding->count);
    }
    tw_lines_free(&lines);
    tw_tally_free(&tally);
    tw_arena_free(&scratch);
}

void assert_transcript(struct tw_str input, const char *expected)
{
    static const size_t sizes[] = {SIZE_MAX, 1, 7, 1000, LONGEST_BYTES + 1};
    struct tw_matcher *matcher = tw_lines_matcher(&(struct tw_literal){TW_STR(TRIGGER), 1}, 1);
    for (size_t i = 0; i < TW_LEN(sizes); i++) {
        read_in_pieces(matcher, input, sizes[i]);
        cr_expect(tw_str_is(tw_buf_str(&written), expected), "in pieces of %zu, got\n%snot\n%s",
                  sizes[i], tw_buf_cstr(&written), expected);
        tw_buf_free(&written);
    }
    tw_matcher_free(matcher);
}
