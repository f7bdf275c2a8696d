/* tracewarden symbolize: addresses of one binary to frames, printed as llvm-symbolizer does. */
#include <errno.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/view/view.h"
#include "decode/text/scrub.h"
#include "decode/text/transcoder.h"
#include "resolve/catalogue/catalogue.h"

#define SYSTEM_DEBUG_ROOT "/usr/lib/debug"
#define READ_BYTES TW_KIB(64)

struct options {
    struct tw_catalogue_options catalogue;
    bool demangle;
};

static const struct tw_option option_table[] = {
    TW_CATALOGUE_OPTIONS(struct options),
    {"demangle", TW_OPT_FLAG, offsetof(struct options, demangle), "true",
     "print names as their source spells them"},
    {0},
};

static const struct tw_option_set option_set = {"Symbols", sizeof(struct options), option_table};

struct session {
    const struct options *options;
    struct tw_symbols *symbols;
    struct tw_source_places places;
    struct tw_buf out;
    struct tw_arena scratch;
};

static void add_name(struct tw_buf *out, struct tw_str name)
{
    tw_escape_terminal(out, name.len ? name : TW_STR("??"));
}

/* printf would take a third of the time. */
static void add_number(struct tw_buf *out, uint32_t number)
{
    char digits[sizeof ":4294967295"];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    digits[--start] = ':';
    tw_buf_add(out, (struct tw_str){digits + start, sizeof digits - start});
}

static bool read_address(struct tw_str line, uint64_t *address)
{
    struct tw_str word = tw_str_trim(line);
    bool is_hex = tw_eat(&word, "0x") || tw_eat(&word, "0X");
    return is_hex ? tw_str_to_hex(word, address) : tw_str_to_u64(word, address);
}

/* What is not an address is echoed. */
static void answer(struct session *session, struct tw_str line)
{
    uint64_t address;
    session->places.len = 0;
    if (read_address(line, &address) ||
        read_address(tw_scrub_pasting(line, &session->scratch), &address))
        tw_symbols_find(session->symbols, address, &session->places);
    else
        tw_escape_terminal(&session->out, tw_str_trim(line));

    TW_VEC_EACH (place, &session->places) {
        add_name(&session->out, session->options->demangle ? place->function : place->linkage_name);
        tw_buf_add_char(&session->out, '\n');
        add_name(&session->out, place->file);
        add_number(&session->out, place->line);
        add_number(&session->out, place->column);
        tw_buf_add_char(&session->out, '\n');
    }
    tw_buf_add_char(&session->out, '\n');
}

/* Answers all that has come before waiting for more, so that a program can hold a dialogue. */
static enum tw_status answer_input(struct session *session, struct tw_error *err)
{
    struct tw_buf in = {0};
    struct tw_transcoder transcoder = {0};
    char bytes[READ_BYTES];
    ssize_t got;
    while ((got = read(STDIN_FILENO, bytes, sizeof bytes)) > 0) {
        tw_arena_reset(&session->scratch);
        struct tw_str saved = {bytes, (size_t)got};
        tw_buf_add(&in, tw_transcode(&transcoder, saved, true, &session->scratch));
        size_t last_break = tw_str_find_last(tw_buf_str(&in), "\n");
        size_t whole = last_break != TW_NOT_FOUND ? last_break + 1
                       : in.len > READ_BYTES      ? in.len
                                                  : 0;
        for (struct tw_str lines = tw_str_take(tw_buf_str(&in), whole); lines.len;)
            answer(session, tw_eat_field(&lines, '\n'));
        tw_buf_consume(&in, whole);
        tw_view_write(&session->out, stdout);
        fflush(stdout);
    }
    if (in.len)
        answer(session, tw_buf_str(&in));
    tw_buf_free(&in);
    tw_buf_free(&transcoder.undecoded);
    return got < 0 ? tw_fail(err, TW_FATAL, "standard input: %s", strerror(errno)) : TW_OK;
}

static void add_and_free(struct tw_catalogue *catalogue, char *path)
{
    tw_catalogue_add(catalogue, path);
    free(path);
}

/* The user named this file, so the places where debuggers look are in bounds too. */
static void add_usual_debug_files(struct tw_catalogue *catalogue, const struct tw_binary *binary)
{
    add_and_free(catalogue, tw_format(SYSTEM_DEBUG_ROOT "/.build-id/%.2s/%s.debug", binary->id.ptr,
                                      binary->id.ptr + 2));
    char *folder = realpath(binary->path.ptr, NULL);
    if (!folder)
        return;
    *strrchr(folder, '/') = '\0';
    struct tw_str link = tw_elf_section_bytes(&binary->images.runtime, ".gnu_debuglink");
    struct tw_str name = tw_str_basename(tw_eat_field(&link, '\0'));
    add_and_free(catalogue, tw_format("%s/%.*s", folder, TW_STR_ARG(name)));
    add_and_free(catalogue, tw_format("%s/.debug/%.*s", folder, TW_STR_ARG(name)));
    add_and_free(catalogue, tw_format(SYSTEM_DEBUG_ROOT "%s/%.*s", folder, TW_STR_ARG(name)));

    link = tw_elf_section_bytes(&binary->images.debug, ".gnu_debugaltlink");
    name = tw_eat_field(&link, '\0');
    add_and_free(catalogue,
                 tw_format("%s/%.*s", tw_str_starts(name, "/") ? "" : folder, TW_STR_ARG(name)));
    free(folder);
}

static enum tw_status symbolize(struct tw_catalogue *catalogue, const struct tw_settings *settings,
                                struct tw_error *err)
{
    const struct tw_texts *arguments = &settings->arguments;
    const char *path = arguments->items[0];
    if (access(path, R_OK) != 0)
        return tw_fail(err, TW_FATAL, "%s: %s", path, strerror(errno));
    const struct tw_binary *binary = tw_catalogue_add(catalogue, path);
    if (!binary)
        return tw_fail(err, TW_FATAL, "%s is not an ELF file", path);
    add_usual_debug_files(catalogue, binary);
    const char *trouble = tw_catalogue_trouble(catalogue, binary);
    if (trouble)
        tw_log(TW_LOG_WARNING, "%s lacks source lines: %s", path, trouble);

    struct session session = {tw_settings_of(settings, &option_set),
                              tw_catalogue_symbols(catalogue, binary)};
    for (size_t i = 1; i < arguments->len; i++)
        answer(&session, tw_str_of(arguments->items[i]));
    enum tw_status status = arguments->len == 1 ? answer_input(&session, err) : TW_OK;
    tw_view_write(&session.out, stdout);
    tw_buf_free(&session.out);
    tw_arena_free(&session.scratch);
    TW_VEC_FREE(&session.places);
    return status;
}

static int run(const struct tw_command *command, struct tw_settings *settings, struct tw_error *err)
{
    const struct options *options = tw_settings_of(settings, command->options);
    struct tw_catalogue *catalogue = tw_catalogue_open(&options->catalogue, err);
    bool done = catalogue && symbolize(catalogue, settings, err) == TW_OK;
    tw_catalogue_close(catalogue);
    return done ? TW_EXIT_CLEAN : TW_EXIT_TROUBLE;
}

const struct tw_command tw_command_symbolize = {
    .name = "symbolize",
    .arguments = "ELF [ADDRESS...]",
    .summary = "turn addresses of a binary into functions and source lines",
    .details = "With no ADDRESS, they are read from the standard input, one a line: hexadecimal "
               "after 0x, else decimal. Each gives its frames, innermost first, and a blank line, "
               "as llvm-symbolizer prints them.\n"
               "A separate debug file is looked for beside the binary, below " SYSTEM_DEBUG_ROOT
               " and in --symbols.",
    .examples = "tracewarden symbolize ./train 0x1464\n"
                "tracewarden symbolize --symbols debug/ kernel.hsaco <addresses.txt",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = &option_set,
    .declare = tw_declare_options,
    .run = run,
};
