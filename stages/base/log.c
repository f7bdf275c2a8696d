#include "base/log.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static struct {
    const char *program;
    enum tw_log_format format;
    enum tw_log_level least;
} logger = {"tracewarden", TW_LOG_PLAIN, TW_LOG_INFO};

void tw_log_configure(const char *program, enum tw_log_format format, enum tw_log_level least)
{
    logger.program = program;
    logger.format = format;
    logger.least = least;
}

static void format_line(struct tw_buf *line, enum tw_log_level level, struct tw_str message)
{
    if (logger.format == TW_LOG_JSON) {
        tw_buf_add_text(line, "{\"time\":\"");
        tw_time_format(line, tw_clock_wall_us());
        tw_buf_printf(line,
                      "\",\"level\":\"%s\",\"program\":\"%s\",\"message\":", level_names[level],
                      logger.program);
        tw_escape_json(line, message);
        tw_buf_add_text(line, "}\n");
        return;
    }
    if (logger.format == TW_LOG_TEXT) {
        tw_time_format(line, tw_clock_wall_us());
        tw_buf_printf(line, " %-7s ", level_names[level]);
    }
    tw_buf_printf(line, "%s: ", logger.program);
    tw_escape_terminal(line, message);
    tw_buf_add_char(line, '\n');
}

TW_PRINTF(2, 0) static void write_line(enum tw_log_level level, const char *format, va_list args)
{
    if (level < logger.least)
        return;
    struct tw_buf message = {0};
    struct tw_buf line = {0};
    tw_buf_vprintf(&message, format, args);
    format_line(&line, level, tw_buf_str(&message));
    fwrite(line.data, 1, line.len, stderr);
    tw_buf_free(&message);
    tw_buf_free(&line);
}

void tw_log(enum tw_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(level, format, args);
    va_end(args);
}

void tw_complain(struct tw_complaint *complaint, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(complaint->active ? TW_LOG_DEBUG : TW_LOG_WARNING, format, args);
    va_end(args);
    complaint->active = true;
}

void tw_recovered(struct tw_complaint *complaint, const char *format, ...)
{
    if (!complaint->active)
        return;
    va_list args;
    va_start(args, format);
    write_line(TW_LOG_INFO, format, args);
    va_end(args);
    complaint->active = false;
}
