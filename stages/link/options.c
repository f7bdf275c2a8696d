#include "link/options.h"

#define AT(field) offsetof(struct tw_link_options, field)

const struct tw_option tw_link_option_table[] = {
    {"link-floor", TW_OPT_LIST, AT(floors), NULL,
     "a host link below this many GB/s, one way, is degraded; for one class of hardware or for all",
     "[CLASS=]RATE"},
    {"link-ceiling", TW_OPT_LIST, AT(ceilings), NULL,
     "a host link above this many GB/s, one way, is implausible", "[CLASS=]RATE"},
    {"degraded-below", TW_OPT_REAL, AT(degraded_below), "0.70",
     "a link is degraded below this share of its reference", .max = 1},
    {"suspect-below", TW_OPT_REAL, AT(suspect_below), "0.90",
     "a link is suspect below this share of its reference, if it is also an outlier", .max = 1},
    {"suspect-sigmas", TW_OPT_REAL, AT(suspect_sigmas), "5",
     "an outlier is this many standard deviations below its reference", .max = 100},
    {"numa-below", TW_OPT_REAL, AT(numa_below), "0.70",
     "note a CPU that reaches less than this share of a link's best rate", .max = 1},
    {"least-block", TW_OPT_SIZE, AT(least_block_bytes), "16MB",
     "do not judge copies smaller than this, which measure latency"},
    {"recover-after", TW_OPT_COUNT, AT(recover_after), "3",
     "the good runs in a row that end a confirmed fault", .min = 1, .max = TW_LINK_WINDOW - 1},
    {"link-age", TW_OPT_DURATION, AT(age_us), "30d",
     "forget the rates of a link that has not been measured for this long; 0 is never"},
    {0},
};

/* A class's name may itself hold an equals sign. An empty one stands for all. */
static bool parse_bound(struct tw_str text, struct tw_str *hardware_class, double *gb_per_second)
{
    size_t equals = tw_str_find_last(text, "=");
    *hardware_class = tw_str_trim(tw_str_take(text, equals == TW_NOT_FOUND ? 0 : equals));
    struct tw_str rate = tw_str_trim(tw_str_skip(text, equals == TW_NOT_FOUND ? 0 : equals + 1));
    return tw_str_to_double(rate, gb_per_second) && *gb_per_second >= 0 && *gb_per_second < 1e6;
}

static enum tw_status check_bounds(const char *option, const struct tw_texts *bounds,
                                   struct tw_error *err)
{
    struct tw_str hardware_class;
    double rate;
    TW_VEC_EACH (bound, bounds)
        if (!parse_bound(tw_str_of(*bound), &hardware_class, &rate))
            return tw_fail(err, TW_FATAL,
                           "--%s: \"%s\" is not a rate in GB/s, such as 48 or \"NVIDIA H100=48\"",
                           option, *bound);
    return TW_OK;
}

enum tw_status tw_link_options_check(const struct tw_link_options *options, struct tw_error *err)
{
    if (check_bounds("link-floor", &options->floors, err) != TW_OK)
        return TW_FATAL;
    return check_bounds("link-ceiling", &options->ceilings, err);
}

double tw_link_bound(const struct tw_texts *bounds, struct tw_str hardware_class)
{
    double of_all = 0;
    double of_class = -1;
    TW_VEC_EACH (bound, bounds) {
        struct tw_str name;
        double rate;
        if (!parse_bound(tw_str_of(*bound), &name, &rate))
            continue;
        if (!name.len)
            of_all = rate;
        else if (tw_str_eq(name, hardware_class))
            of_class = rate;
    }
    return (of_class >= 0 ? of_class : of_all) * 1e9;
}
