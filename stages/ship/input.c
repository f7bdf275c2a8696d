#include "ship/input.h"

#include <fnmatch.h>
#include <fts.h>

#include "base/clock.h"
#include "ship/origin.h"

#define AT(field) offsetof(struct tw_input_options, field)

const struct tw_option_set tw_input_option_set = {
    "Input",
    sizeof(struct tw_input_options),
    (const struct tw_option[]){
        {"cluster", TW_OPT_TEXT, AT(cluster), "default", "the cluster's name", "NAME"},
        {"node", TW_OPT_TEXT, AT(node), NULL,
         "the node that wrote the input; else the input's own word, or this host", "NAME"},
        {"job", TW_OPT_TEXT, AT(job), NULL,
         "the job that wrote it; else the input's own word, or SLURM_JOB_ID", "NAME"},
        {"label", TW_OPT_LIST, AT(labels), NULL, "a label for everything found in it", "KEY=VALUE"},
        {"path-labels", TW_OPT_LIST, AT(path_labels), NULL,
         "take node, job, cluster and labels from the start of the path below PATH, as in "
         "{node}/{job}/ or slurm-{job}.out; the first pattern that fits is used",
         "PATTERN"},
        {"include", TW_OPT_LIST, AT(includes), NULL,
         "read only captures whose name fits one of these, as in '*.log'; a pattern with a slash "
         "is for the path below PATH",
         "PATTERN"},
        {"exclude", TW_OPT_LIST, AT(excludes), NULL,
         "pass over the files and directories that fit, even if they are included", "PATTERN"},
        {"format", TW_OPT_TEXT, AT(format), NULL,
         "the format of files, where content does not tell", "NAME"},
        {"chunk-size", TW_OPT_SIZE, AT(chunk_bytes), "128KiB",
         "the most bytes of a file in one message", .min = 1, .max = TW_KIB(512)},
        {0},
    },
};

enum tw_status tw_input_options_check(const struct tw_input_options *options, struct tw_error *err)
{
    TW_VEC_EACH (label, &options->labels)
        if (**label == '=' || !strchr(*label, '='))
            return tw_fail(err, TW_FATAL, "--label: \"%s\" is not KEY=VALUE", *label);
    TW_VEC_EACH (pattern, &options->path_labels)
        if (tw_path_pattern_check(*pattern, err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static struct tw_input *add(struct tw_inputs *inputs, const char *path, size_t root_len,
                            const struct tw_reader *reader)
{
    struct tw_input *input = TW_VEC_ADD(inputs);
    input->path = tw_format("%s", path);
    input->below = input->path + root_len;
    input->below += strspn(input->below, "/");
    if (!*input->below) /* the user named the capture itself */
        input->below = tw_str_basename(tw_str_of(input->path)).ptr;
    input->reader = reader;
    return input;
}

static void measure(struct tw_input *input, const struct stat *info)
{
    int64_t modified_us = tw_us_of_timespec(info->st_mtim);
    input->size_bytes += S_ISREG(info->st_mode) ? (uint64_t)info->st_size : 0;
    input->is_directory |= S_ISDIR(info->st_mode);
    input->is_pipe = !S_ISREG(info->st_mode) && !S_ISDIR(info->st_mode);
    input->modified_us = TW_MAX(input->modified_us, modified_us);
}

/* A pattern is for the name; with a slash for the path below the root, or for the whole path. */
static bool fits_any(const struct tw_texts *patterns, const FTSENT *entry, size_t root_len)
{
    const char *below = entry->fts_path + root_len + strspn(entry->fts_path + root_len, "/");
    const char *name = tw_str_basename(tw_str_of(entry->fts_path)).ptr;
    TW_VEC_EACH (pattern, patterns)
        if (strchr(*pattern, '/') ? fnmatch(*pattern, below, FNM_LEADING_DIR) == 0 ||
                                        fnmatch(*pattern, entry->fts_path, FNM_LEADING_DIR) == 0
                                  : fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

/* Hidden files, sockets, devices and pipes are inputs only if the user names them. */
static bool is_passed_over(const FTSENT *entry)
{
    if (entry->fts_level == FTS_ROOTLEVEL)
        return false;
    return entry->fts_name[0] == '.' || entry->fts_info == FTS_DEFAULT || entry->fts_info == FTS_DC;
}

static void walk(FTS *tree, size_t root_len, const struct tw_input_options *options,
                 struct tw_inputs *inputs)
{
    const FTSENT *capture = NULL; /* the directory being walked only to add up its size */
    for (FTSENT *entry; (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        bool included = options->includes.len == 0 || fits_any(&options->includes, entry, root_len);
        if (capture) {
            if (kind == FTS_F)
                measure(&inputs->items[inputs->len - 1], entry->fts_statp);
            if (entry == capture)
                capture = NULL;
        } else if (is_passed_over(entry) || fits_any(&options->excludes, entry, root_len)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE) {
            if (included || kind == FTS_DNR || entry->fts_level == FTS_ROOTLEVEL)
                add(inputs, entry->fts_path, root_len, &tw_file_reader);
        } else if (kind == FTS_D || (kind != FTS_DP && included)) {
            const struct tw_reader *reader = tw_reader_for(entry->fts_path, entry->fts_statp);
            if (reader && included)
                measure(add(inputs, entry->fts_path, root_len, reader), entry->fts_statp);
            if (reader && !included)
                fts_set(tree, entry, FTS_SKIP);
            else if (reader && kind == FTS_D)
                capture = entry;
        }
    }
}

void tw_inputs_find(struct tw_inputs *inputs, const char *path,
                    const struct tw_input_options *options)
{
    struct tw_str trimmed = tw_str_of(path);
    while (trimmed.len > 1 && tw_str_ends(trimmed, "/"))
        trimmed.len--;
    char *roots[] = {tw_str_dup(trimmed), NULL};
    FTS *tree =
        tw_str_is(trimmed, "-") ? NULL : fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (tree) {
        walk(tree, trimmed.len, options, inputs);
        fts_close(tree);
    } else {
        add(inputs, roots[0], trimmed.len, &tw_file_reader)->is_pipe = true;
    }
    free(roots[0]);
}

void tw_inputs_free(struct tw_inputs *inputs)
{
    TW_VEC_EACH (input, inputs)
        free(input->path);
    TW_VEC_FREE(inputs);
}
