/* ascend_bulk CAPTURE BYTES [SEED] writes the data files of a large 910B capture, beside context
 * that synth/ascend.py has written. Halfway through, plain kernels give way to mixed ones, each
 * with 40 block records, so the files' sizes change their proportions. It prints the number of
 * tasks.
 *
 * A seed gives other kernels and another turning point, and leaves gaps in the PMU file and the
 * task log. Each gap is printed first, as SOURCE RECORDS OFFSET. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"

#define START_TICK 4000000000000
#define START_HOST 7000000000000
#define FIRST_HASH 0x9E3779B97F4A7C15
#define SLICE_BYTES TW_MIB(2)
#define OPERATORS 4
#define STREAMS 3
#define BLOCKS 20
#define GAPS 12

struct stream {
    const char *name;
    struct tw_buf bytes;
    unsigned slices, records;
    unsigned gap_start, gap_end, lost; /* the latest gap, by record; and the records in all gaps */
};

static const char *root;
static uint64_t written_bytes;
static uint64_t random_state = 1;

static void write_file(char *path, struct tw_str content)
{
    FILE *file = fopen(path, "w");
    if (!file || fwrite(content.ptr, 1, content.len, file) != content.len || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
    free(path);
}

static void close_slice(struct stream *s)
{
    char note[64];
    snprintf(note, sizeof note, "filesize:%zu\n", s->bytes.len);
    write_file(tw_format("%s/%s.slice_%u", root, s->name, s->slices), tw_buf_str(&s->bytes));
    write_file(tw_format("%s/%s.slice_%u.done", root, s->name, s->slices++), tw_str_of(note));
    s->bytes.len = 0;
}

static char *add_record(struct stream *s, size_t size)
{
    if (s->bytes.len >= SLICE_BYTES)
        close_slice(s);
    char *record = memset(tw_buf_reserve(&s->bytes, size), 0, size);
    s->bytes.len += size;
    written_bytes += size;
    return record;
}

static void put(char *record, size_t at, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++)
        record[at + i] = (char)(value >> 8 * i);
}

static uint64_t random_below(uint64_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 24) % limit;
}

struct kernel {
    uint64_t stream, task, start, end, hash;
    bool mixed;
};

static char *add_device_record(struct stream *s, size_t size, unsigned type, const struct kernel *k)
{
    static char discarded[128];
    bool is_lost = s->gap_start <= s->records && s->records < s->gap_end;
    char *record = is_lost ? discarded : add_record(s, size);
    put(record, 0, 2, type | s->records++ % 16 << 6);
    put(record, 2, 2, 0x6BD3);
    put(record, 4, 2, k->stream);
    put(record, 6, 2, k->task);
    return record;
}

/* A block of -1 is the task's own record. */
static void add_counters(struct stream *pmu, const struct kernel *k, int block)
{
    char *record = add_device_record(pmu, 128, block < 0 ? 40 : 41, k);
    uint64_t cycles = (k->end - k->start) * (block < 0 ? 20 * BLOCKS : 20) + random_below(999);
    put(record, 16, 1, k->mixed ? 6 : 0);
    put(record, 20, 2, (k->mixed ? 4 : k->hash % 2) << 13 | (block >= 0));
    put(record, 28, 4, block < 0 ? 0 : block / 2 << 16 | block % 2);
    put(record, 32, 8, cycles);
    for (size_t i = 0; i < 8; i++)
        put(record, 48 + 8 * i, 8, random_below(cycles >> i));
    put(record, 112, 8, k->start + 1);
    put(record, 120, 8, k->end - 7);
}

static char *add_host_record(struct stream *s, size_t size, unsigned level, uint64_t time)
{
    char *record = add_record(s, size);
    put(record, 0, 4, level << 16 | 0x5A5A);
    put(record, 8, 4, 4242);
    put(record, 16, 8, time);
    return record;
}

enum { PMU, LOG, TRACK, API, NODE, FILES };

static void add_kernel(struct stream *files, const struct kernel *k)
{
    put(add_device_record(&files[LOG], 64, 0, k), 8, 8, k->start);
    put(add_device_record(&files[LOG], 64, 1, k), 8, 8, k->end);
    for (int block = 0; k->mixed && block < 2 * BLOCKS; block++)
        add_counters(&files[PMU], k, block);
    add_counters(&files[PMU], k, -1);

    uint64_t time = START_HOST + 2 * (k->start - START_TICK - 5000);
    put(add_host_record(&files[TRACK], 64, 5000, time + 20), 26, 4, k->task << 16 | k->stream);
    char *span = add_host_record(&files[API], 40, 10000, time);
    put(span, 24, 8, time + 50);
    put(span, 32, 8, k->hash);
    char *node = add_host_record(&files[NODE], 64, 10000, time + 1);
    put(node, 36, 8, k->hash);
    put(node, 44, 4, 2 * k->mixed << 16 | BLOCKS);
}

/* It starts within the next few tasks. The rolling count cannot see some of the sizes. */
static void plant_gap(struct stream *files, bool in_log)
{
    static const unsigned sizes[] = {1, 2, 3, 7, 16, 19, 32, 45, 200};
    struct stream *s = &files[in_log ? LOG : PMU];
    unsigned size = sizes[random_below(TW_LEN(sizes))];
    s->gap_start = s->records + random_below(64);
    s->gap_end = s->gap_start + size;
    uint64_t offset = (uint64_t)(s->gap_start - s->lost) * (in_log ? 64 : 128);
    s->lost += size;
    printf("%s %u %" PRIu64 "\n", in_log ? "log" : "counters", size, offset);
}

int main(int argc, char **argv)
{
    uint64_t wanted_bytes;
    bool seeded = argc == 4 && tw_str_to_u64(tw_str_of(argv[3]), &random_state);
    if ((argc != 3 && !seeded) || !tw_str_to_u64(tw_str_of(argv[2]), &wanted_bytes)) {
        fputs("usage: ascend_bulk CAPTURE BYTES [SEED]\n", stderr);
        return 2;
    }
    root = argv[1];
    struct stream files[FILES] = {
        [PMU] = {"device_0/data/ffts_profile.data.0"},
        [LOG] = {"device_0/data/stars_soc.data.0"},
        [TRACK] = {"host/data/aging.compact.task_track"},
        [API] = {"host/data/aging.api_event.data"},
        [NODE] = {"host/data/aging.compact.node_basic_info"},
    };
    uint64_t plain_bytes = wanted_bytes * (seeded ? 30 + random_below(41) : 50) / 100;
    uint64_t tasks = 0;
    uint64_t gaps = 0;
    for (uint64_t tick = START_TICK + 100000; written_bytes < wanted_bytes; tasks++) {
        if (seeded && gaps < GAPS && written_bytes > wanted_bytes * (gaps + 1) / (GAPS + 1))
            plant_gap(files, gaps++ % 2);
        struct kernel k = {.stream = 2 + tasks % STREAMS, .task = tasks / STREAMS % 65536};
        k.mixed = written_bytes > plain_bytes;
        k.hash = FIRST_HASH + random_below(OPERATORS);
        k.start = tick + 20 + random_below(200);
        k.end = tick = k.start + 150 + random_below(2000);
        add_kernel(files, &k);
    }
    for (struct stream *s = files; s < files + FILES; s++) {
        close_slice(s);
        tw_buf_free(&s->bytes);
    }
    printf("%" PRIu64 "\n", tasks);
    return 0;
}
