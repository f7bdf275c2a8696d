#include "cli/hidden.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/log.h"
#include "base/units.h"

struct tw_hidden tw_hidden_start(const struct tw_suppressions *suppressions)
{
    TW_VEC_EACH (suppression, &suppressions->rules)
        if (suppression->expires_at <= tw_clock_wall_us())
            tw_log(TW_LOG_WARNING, "%s:%zu: this suppression has expired", suppression->rule->file,
                   suppression->rule->line);
    return (struct tw_hidden){suppressions,
                              tw_alloc(sizeof(uint64_t) * (suppressions->rules.len + 1))};
}

bool tw_hidden_take(struct tw_hidden *hidden, const struct tw_finding *finding)
{
    const struct tw_suppression *match = tw_suppressions_match(hidden->suppressions, finding);
    if (match) {
        hidden->by_rule[match - hidden->suppressions->rules.items]++;
        hidden->total++;
    }
    return match != NULL;
}

void tw_hidden_print(const struct tw_hidden *hidden, FILE *report)
{
    struct tw_buf line = {0};
    for (size_t i = 0; i < hidden->suppressions->rules.len; i++) {
        const struct tw_suppression *suppression = &hidden->suppressions->rules.items[i];
        uint64_t count = hidden->by_rule[i];
        if (count == 0)
            continue;
        line.len = 0;
        tw_buf_printf(&line, "%s finding%s suppressed by ", tw_show_count(count).text,
                      tw_plural(count));
        tw_escape_terminal(&line, tw_str_of(suppression->rule->file));
        tw_buf_printf(&line, ":%zu%s", suppression->rule->line,
                      suppression->reason.len ? ": " : "");
        tw_escape_terminal(&line, suppression->reason);
        if (report)
            fprintf(report, "%s\n", tw_buf_cstr(&line));
        else
            tw_log(TW_LOG_INFO, "%s", tw_buf_cstr(&line));
    }
    tw_buf_free(&line);
}

void tw_hidden_free(struct tw_hidden *hidden)
{
    free(hidden->by_rule);
}
