#include "collect/probe/output.h"

#include <inttypes.h>
#include <math.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/units.h"
#include "core/pcie.h"

#define FORMAT_VERSION 1

/* Whole lines, at once: the output may be followed, and the probe killed. */
static void print(struct tw_buf *line, const char *ending, FILE *out)
{
    fprintf(out, "%s%s\n", tw_buf_cstr(line), ending);
    fflush(out);
    tw_buf_free(line);
}

static void add_text(struct tw_buf *line, const char *name, const char *text)
{
    tw_json_member(line, name, tw_str_of(text));
}

static void add_real(struct tw_buf *line, const char *name, double value)
{
    tw_buf_printf(line, ",\"%s\":", name);
    tw_json_double(line, value);
}

static void add_flag(struct tw_buf *line, const char *name, bool on)
{
    tw_buf_printf(line, ",\"%s\":%s", name, on ? "true" : "false");
}

static struct tw_buf start_event(const char *event)
{
    struct tw_buf line = {0};
    tw_buf_printf(&line, "{\"tracewarden_probe\":%d,\"event\":\"%s\",\"time\":\"", FORMAT_VERSION,
                  event);
    tw_time_format(&line, tw_clock_wall_us());
    tw_buf_add_char(&line, '"');
    return line;
}

static struct tw_buf start_event_of(const char *event, const struct tw_trial *trial,
                                    const struct tw_pair *pair)
{
    struct tw_buf line = start_event(event);
    add_text(&line, "action", trial->action.name);
    if (!pair)
        return line;
    add_real(&line, "cpu", pair->numa ? (double)pair->numa->number : NAN);
    add_real(&line, "gpu", pair->device->index);
    if (*pair->device->address)
        add_text(&line, "device", pair->device->address);
    else
        tw_buf_printf(&line, ",\"device\":\"gpu%d\"", pair->device->index);
    add_text(&line, "model", pair->device->model);
    const struct tw_pcie_link *pcie = &pair->pcie;
    if (pcie->width)
        tw_buf_printf(
            &line,
            ",\"pcie\":{\"speed_gts\":%g,\"width\":%d,\"max_speed_gts\":%g,\"max_width\":%d}",
            pcie->speed_gts, pcie->width, pcie->max_speed_gts, pcie->max_width);
    return line;
}

static struct tw_buf start_row(const char *label, const struct tw_pair *pair)
{
    struct tw_buf line = {0};
    tw_buf_printf(&line, "  %-8s", label);
    if (pair)
        tw_buf_printf(&line, "device %-2d ", pair->device->index);
    if (pair && pair->numa)
        tw_buf_printf(&line, "CPU %-2d ", pair->numa->number);
    return line;
}

static void describe_device(struct tw_buf *line, const struct tw_pair *pair)
{
    const struct tw_pcie_link *pcie = &pair->pcie;
    tw_buf_add_text(line, "  ");
    tw_escape_terminal(line, tw_str_of(pair->device->model));
    if (*pair->device->address)
        tw_buf_printf(line, " at %s", pair->device->address);
    if (pcie->width)
        tw_buf_printf(line, ", %g GT/s x%d, at most %.2f GB/s each way", pcie->speed_gts,
                      pcie->width, tw_pcie_ceiling(pcie->speed_gts, pcie->width) / 1e9);
    if (pcie->width && (pcie->width < pcie->max_width || pcie->speed_gts < pcie->max_speed_gts))
        tw_buf_printf(line, " (the device can do %g GT/s x%d)", pcie->max_speed_gts,
                      pcie->max_width);
}

static enum tw_link_direction direction_of(const struct tw_action *action)
{
    return !action->device_to_host   ? TW_LINK_DIRECTION_H2D
           : !action->host_to_device ? TW_LINK_DIRECTION_D2H
                                     : TW_LINK_DIRECTION_BIDIR_SUM;
}

void tw_output_start(const struct tw_probe_options *options, FILE *out)
{
    struct utsname host = {0};
    if (!options->json)
        return;
    uname(&host);
    struct tw_buf line = start_event("start");
    add_text(&line, "node", options->node ? options->node : host.nodename);
    print(&line, "}", out);
}

void tw_output_action(const struct tw_trial *trial)
{
    static const char *const ways[] = {[TW_LINK_DIRECTION_H2D] = "host to device",
                                       [TW_LINK_DIRECTION_D2H] = "device to host",
                                       [TW_LINK_DIRECTION_BIDIR_SUM] = "both ways, added"};
    const struct tw_action *action = &trial->action;
    if (trial->options->json)
        return;
    struct tw_buf line = {0};
    tw_escape_terminal(&line, tw_str_of(action->name));
    if (action->copies)
        tw_buf_printf(&line, ": %s, %s", ways[direction_of(action)],
                      action->parallel ? "all links at once" : "one link at a time");
    else
        tw_buf_add_text(&line, ": the links as they are now; an idle one may have slowed down");
    print(&line, "", trial->out);
}

void tw_output_link(const struct tw_trial *trial, const struct tw_pair *pair)
{
    bool json = trial->options->json;
    struct tw_buf line = json ? start_event_of("link", trial, pair) : start_row("link", pair);
    if (!json)
        describe_device(&line, pair);
    print(&line, json ? "}" : pair->pcie.width ? "" : ", no PCIe link in sysfs", trial->out);
}

/* PEBB's average: all bytes over all copy time, which is not the mean of the copies' rates. */
static double rate_of(const struct tw_trial *trial, const struct tw_copies *copies)
{
    double ways = trial->action.host_to_device + trial->action.device_to_host;
    return copies->busy_ns ? ways * (double)copies->bytes * 1e9 / (double)copies->busy_ns : NAN;
}

static void print_rate_as_json(const struct tw_trial *trial, const struct tw_pair *pair,
                               enum tw_rate_kind kind, const struct tw_copies *copies)
{
    struct tw_buf line = start_event_of(tw_rate_kind_names[kind], trial, pair);
    add_text(&line, "direction", tw_link_direction_names[direction_of(&trial->action)]);
    add_flag(&line, "contended", trial->action.parallel && trial->pairs.len > 1);
    tw_buf_printf(&line, ",\"size_bytes\":%zu,\"copies\":%" PRIu64 ",\"bytes\":%" PRIu64,
                  pair->largest_block_bytes, copies->count, copies->bytes);
    add_real(&line, "copy_seconds", (double)copies->busy_ns / 1e9);
    add_real(&line, "bytes_per_second", rate_of(trial, copies));
    print(&line, "}", trial->out);
}

void tw_output_rate(const struct tw_trial *trial, const struct tw_pair *pair,
                    enum tw_rate_kind kind, const struct tw_copies *copies)
{
    if (trial->options->json) {
        print_rate_as_json(trial, pair, kind, copies);
        return;
    }
    bool final = kind == TW_RATE_KIND_FINAL;
    struct tw_buf line = start_row(final ? "final" : "running", pair);
    if (copies->busy_ns)
        tw_buf_printf(&line, "%8.3f GB/s", rate_of(trial, copies) / 1e9);
    else
        tw_buf_printf(&line, "%13s", final ? "not measured" : "pending");
    if (copies->busy_ns && kind == TW_RATE_KIND_STALE)
        tw_buf_add_text(&line, " so far");
    if (copies->busy_ns && final)
        tw_buf_printf(&line, "  %s in %.6f s", tw_show_size(copies->bytes).text,
                      (double)copies->busy_ns / 1e9);
    if (final)
        describe_device(&line, pair);
    print(&line, "", trial->out);
}

void tw_output_failure(const struct tw_trial *trial, const struct tw_pair *pair, const char *text,
                       bool wrong_data)
{
    if (!trial->options->json) {
        struct tw_buf line = start_row("failed", pair);
        print(&line, text, trial->out);
        return;
    }
    struct tw_buf line = start_event_of("failure", trial, pair);
    add_flag(&line, "wrong_data", wrong_data);
    add_text(&line, "text", text);
    print(&line, "}", trial->out);
}

void tw_output_end(const struct tw_trial *trial)
{
    bool json = trial->options->json;
    struct tw_buf line = json ? start_event_of("end", trial, NULL) : (struct tw_buf){0};
    print(&line, json ? "}" : "", trial->out);
}
