#include "cli/view/paragraph.h"

#include <sys/ioctl.h>

#include "base/escape.h"

#define INDENT_COLUMNS (sizeof TW_INDENT - 1)
#define FEWEST_COLUMNS 40

static size_t line_room(FILE *out)
{
    struct winsize size = {0};
    bool fitted = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col >= FEWEST_COLUMNS;
    return fitted ? size.ws_col - INDENT_COLUMNS : SIZE_MAX;
}

/* It counts bytes, of which a column never has less than one. A longer word is left whole. */
static struct tw_str eat_line(struct tw_str *rest, size_t room)
{
    size_t len = rest->len;
    for (size_t i = 1; rest->len > room && i < rest->len && (i <= room || len == rest->len); i++)
        if (rest->ptr[i] == ' ')
            len = i;
    struct tw_str line = tw_str_take(*rest, len);
    *rest = tw_str_skip(*rest, TW_MIN(len + 1, rest->len));
    return line;
}

void tw_add_paragraph(struct tw_buf *text, struct tw_str words, FILE *out)
{
    struct tw_buf escaped = {0};
    tw_escape_terminal(&escaped, words);
    size_t room = line_room(out);
    for (struct tw_str rest = tw_buf_str(&escaped); rest.len;) {
        tw_buf_add_text(text, TW_INDENT);
        tw_buf_add(text, eat_line(&rest, room));
        tw_buf_add_char(text, '\n');
    }
    tw_buf_free(&escaped);
}
