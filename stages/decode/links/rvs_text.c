/* The log lines of the ROCm Validation Suite's pebb (host to GPU) and pbqt (GPU to GPU) modules:
 *
 *     [RESULT] [302379.847423] [ACTION] pcie-bandwidth [ 1/16] CPU GPU h2d::true d2h::false VALUE
 *
 * Releases differ in how they spell a CPU, a GPU and a flag. */
#include "base/decimal.h"
#include "decode/links/fields.h"
#include "decode/links/rvs.h"

#define GIB 1073741824.0

double tw_rvs_unit_bytes(const struct tw_link_reader *r)
{
    enum tw_rvs_unit told = r->d->options->rvs_unit;
    return told == TW_RVS_UNIT_GIB || (told == TW_RVS_UNIT_AUTO && r->now.binary_units) ? GIB
                                                                                        : TW_GB;
}

bool tw_rvs_eat_value(struct tw_str *s, struct tw_link_measurement *m)
{
    if (tw_link_eat(s, "(pending)") || tw_link_eat(s, "(not measured)") || tw_link_eat(s, "NA"))
        return true;
    struct tw_str number = tw_eat_word(s);
    bool absent = tw_str_ends(number, "nan") || tw_str_ends(number, "inf");
    if (!(absent || tw_link_to_rate(number, 1, m)) || !tw_link_eat(s, "GBps"))
        return false;
    if (tw_link_eat(s, "(*)") && m->kind == TW_RATE_KIND_INTERVAL)
        m->kind = TW_RATE_KIND_STALE;
    return true;
}

static bool eat_label(struct tw_str *s, const char *label)
{
    if (!tw_link_eat(s, label))
        return false;
    while (tw_link_eat(s, ":"))
        ;
    return true;
}

static bool eat_flag(struct tw_str *s, const char *label, bool *on)
{
    if (!eat_label(s, label))
        return false;
    *on = tw_link_eat(s, "true");
    return *on || tw_link_eat(s, "false");
}

/* "0", "CPU ::0" or "[CPU:: 0]". */
static bool eat_cpu(struct tw_str *s, int32_t *cpu, bool *bare)
{
    bool bracketed = tw_link_eat(s, "[");
    *bare = !eat_label(s, "CPU");
    return tw_link_eat_number(s, cpu) && (!bracketed || tw_link_eat(s, "]"));
}

/* "ID", "GPU ::ID", "GPU::ID - ADDRESS" or "[GPU:: NODE - ID - ADDRESS]". */
static bool eat_gpu(struct tw_link_reader *r, struct tw_str *s, int32_t *id)
{
    bool bracketed = tw_link_eat(s, "[");
    eat_label(s, "GPU");
    if (!tw_link_eat_number(s, id) ||
        (bracketed && !(tw_link_eat(s, "-") && tw_link_eat_number(s, id))))
        return false;
    struct tw_link_device device = {.number = *id};
    if (tw_link_eat(s, "- ")) {
        struct tw_str address = bracketed ? tw_eat_field(s, ']') : tw_eat_word(s);
        device.address = tw_link_pci_address(r, tw_str_trim(address));
    }
    tw_link_describe(r, device);
    return true;
}

/* Only releases that count in GiB print a final host rate with bare numbers. The running averages
 * before it have the same unit. */
static void learn_binary_units(struct tw_link_reader *r)
{
    double assumed = tw_rvs_unit_bytes(r);
    r->now.binary_units = true;
    TW_VEC_EACH (earlier, &r->now.measurements)
        if (earlier->kind != TW_RATE_KIND_FINAL)
            earlier->bytes_per_second *= tw_rvs_unit_bytes(r) / assumed;
}

static bool eat_host_link(struct tw_link_reader *r, struct tw_str *s, struct tw_link_measurement *m)
{
    bool bare, h2d, d2h;
    if (!eat_cpu(s, &m->cpu, &bare) || !eat_gpu(r, s, &m->gpu) || !eat_flag(s, "h2d", &h2d) ||
        !eat_flag(s, "d2h", &d2h))
        return false;
    m->has_cpu = true;
    m->direction = h2d && d2h ? TW_LINK_DIRECTION_BIDIR_SUM
                   : d2h      ? TW_LINK_DIRECTION_D2H
                              : TW_LINK_DIRECTION_H2D;
    if (!bare)
        r->now.binary_units = false;
    else if (m->kind == TW_RATE_KIND_FINAL)
        learn_binary_units(r);
    return true;
}

static bool eat_pair(struct tw_link_reader *r, struct tw_str *s, struct tw_link_measurement *m)
{
    bool both_ways = false;
    if (tw_link_eat(&(struct tw_str){s->ptr, s->len}, "["))
        r->now.binary_units = false;
    if (!eat_gpu(r, s, &m->gpu) || !eat_gpu(r, s, &m->peer_gpu) ||
        !(m->contended || eat_flag(s, "bidirectional", &both_ways)))
        return false;
    m->has_peer_gpu = true;
    m->direction = both_ways ? TW_LINK_DIRECTION_P2P_BIDIR_SUM : TW_LINK_DIRECTION_P2P;
    return true;
}

static bool eat_position(struct tw_str *s, bool *last)
{
    struct tw_str rest = *s;
    int32_t index, count;
    if (!tw_link_eat(&rest, "[") || !tw_link_eat_number(&rest, &index) ||
        !tw_link_eat(&rest, "/") || !tw_link_eat_number(&rest, &count) || !tw_link_eat(&rest, "]"))
        return false;
    *last = index == count;
    *s = rest;
    return true;
}

static void read_rate(struct tw_link_reader *r, struct tw_str s, struct tw_link_measurement m,
                      bool to_host)
{
    if (!(to_host ? eat_host_link : eat_pair)(r, &s, &m) || !tw_rvs_eat_value(&s, &m)) {
        tw_link_reject(r, "a line of rates is cut short, or of an unknown release");
        return;
    }
    m.bytes_per_second *= tw_rvs_unit_bytes(r);
    m.has_copy_seconds =
        eat_label(&s, "duration") && tw_str_to_decimal(tw_eat_word(&s), &m.copy_seconds);
    tw_link_measure(r, m);
}

/* A host link's topology line names a GPU before any rate does: "CPU GPU HOPS", where releases
 * with bare numbers put the GPU's node between. */
static bool read_topology(struct tw_link_reader *r, struct tw_str s)
{
    int32_t number;
    bool bare;
    return tw_str_contains(s, "distance:") && eat_cpu(&s, &number, &bare) &&
           (!bare || tw_link_eat_number(&s, &number)) && eat_gpu(r, &s, &number);
}

static bool read_error(struct tw_link_reader *r, struct tw_str text)
{
    static const char *const marks[] = {"RVS-ERROR [PEBB]", "RVS-ERROR [PBQT]", "RVS-ERROR [PQT]",
                                        "RVS-PEBB:",        "RVS-PBQT:",        "RVS-PQT:"};
    for (size_t i = 0; i < TW_LEN(marks); i++) {
        if (tw_eat_past(&text, marks[i])) {
            tw_link_fail(r, (struct tw_link_failure){.text = text});
            return true;
        }
    }
    return false;
}

static bool read_line(struct tw_link_reader *r, struct tw_str s)
{
    if (read_error(r, s))
        return true;
    struct tw_link_measurement m = {0};
    bool is_error = tw_eat_past(&s, "[ERROR");
    if (!is_error && !tw_eat_past(&s, "[RESULT")) {
        m.kind = TW_RATE_KIND_INTERVAL;
        if (!tw_eat_past(&s, "[INFO"))
            return false;
    }
    /* The time counts from the boot, and so dates nothing. */
    if (!tw_link_eat(&s, "]") || !tw_link_eat(&s, "[") || !tw_eat_past(&s, "]") ||
        !tw_link_eat(&s, "[") || !tw_str_cut(s, "] ", &m.test, &s))
        return false;

    bool to_host = tw_link_eat(&s, "pcie-bandwidth");
    m.contended = tw_link_eat(&s, "a2a-");
    if (!to_host && !tw_link_eat(&s, "p2p-bandwidth"))
        return false;
    bool last;
    if (is_error) {
        tw_link_fail(r, (struct tw_link_failure){.text = s});
    } else if (eat_position(&s, &last)) {
        read_rate(r, s, m, to_host);
        if (last && m.kind == TW_RATE_KIND_FINAL)
            tw_link_send(r);
    } else {
        r->d->ctx->records += to_host && read_topology(r, s);
    }
    return true;
}

TW_LINK_RECOGNISER(rvs, "rvs", read_line, NULL, "pcie-bandwidth", "p2p-bandwidth", "RVS-ERROR [P",
                   "RVS-PEBB:", "RVS-PBQT:", "RVS-PQT:");
