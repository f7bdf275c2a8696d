#include "decode/json_stream.h"

#include "core/json.h"

#define LONGEST_TOKEN_BYTES TW_KIB(1)
#define SPELLED(number) #number
#define NESTED_TOO_DEEPLY(limit) "more than " SPELLED(limit) " levels of nesting"

static void keep(struct tw_json_stream *json, struct tw_str *input, size_t len)
{
    size_t room = LONGEST_TOKEN_BYTES - json->token.len;
    tw_buf_add(&json->token, tw_str_take(*input, TW_MIN(len, room)));
    *input = tw_str_skip(*input, len);
}

static bool is_word_char(char c)
{
    return tw_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' || c == '+' ||
           c == '.';
}

/* Each of these two returns true at the token's end. */
static bool read_word(struct tw_json_stream *json, struct tw_str *input)
{
    size_t len = 0;
    while (len < input->len && is_word_char(input->ptr[len]))
        len++;
    keep(json, input, len);
    return input->len > 0;
}

static bool read_string(struct tw_json_stream *json, struct tw_str *input)
{
    size_t len = 0;
    for (; len < input->len; len++) {
        bool escaped = json->inside == TW_JSON_TOKEN_ESCAPE;
        if (!escaped && input->ptr[len] == '"')
            break;
        json->inside =
            !escaped && input->ptr[len] == '\\' ? TW_JSON_TOKEN_ESCAPE : TW_JSON_TOKEN_STRING;
    }
    keep(json, input, len);
    return tw_eat(input, "\"");
}

/* Leaves the slash before it. */
static void drop_last_key(struct tw_buf *path)
{
    while (path->len && path->data[path->len - 1] != '/')
        path->len--;
}

static void take_key(struct tw_json_stream *json)
{
    drop_last_key(&json->path);
    for (size_t i = 0; i < json->token.len; i++)
        tw_buf_add_char(&json->path,
                        (char)(json->token.data[i] == '/' ? '~' : json->token.data[i]));
    json->expects = TW_JSON_PART_COLON;
}

static char closer(const struct tw_json_stream *json)
{
    return json->closers.data[json->closers.len - 1];
}

static void open_level(struct tw_json_stream *json, char bracket)
{
    tw_buf_add_char(&json->closers, bracket == '{' ? '}' : ']');
    tw_buf_add_text(&json->path, bracket == '{' ? "/" : "/#");
    json->expects = bracket == '{' ? TW_JSON_PART_KEY : TW_JSON_PART_VALUE;
}

static void close_level(struct tw_json_stream *json)
{
    json->closers.len--;
    drop_last_key(&json->path);
    json->path.len -= json->path.len > 0;
    json->expects = TW_JSON_PART_COMMA;
}

static void start_token(struct tw_json_stream *json, enum tw_json_token token)
{
    json->inside = token;
    json->token.len = 0;
}

/* Takes a character between tokens. */
static enum tw_json_step take_punctuation(struct tw_json_stream *json, char c)
{
    enum tw_json_part expects = json->expects;
    bool wants_value = expects == TW_JSON_PART_VALUE;
    if (json->closers.len == 0) {
        if (c == '{')
            open_level(json, c);
    } else if (c == '"' && (wants_value || expects == TW_JSON_PART_KEY)) {
        start_token(json, TW_JSON_TOKEN_STRING);
    } else if (c == ':' && expects == TW_JSON_PART_COLON) {
        json->expects = TW_JSON_PART_VALUE;
    } else if (c == ',' && expects == TW_JSON_PART_COMMA) {
        json->expects = closer(json) == '}' ? TW_JSON_PART_KEY : TW_JSON_PART_VALUE;
    } else if (c == closer(json) && expects != TW_JSON_PART_COLON && !(wants_value && c == '}')) {
        close_level(json);
        return TW_JSON_END;
    } else if ((c == '{' || c == '[') && wants_value &&
               json->closers.len < TW_JSON_DEEPEST_NESTING) {
        open_level(json, c);
    } else if (is_word_char(c) && wants_value) {
        start_token(json, TW_JSON_TOKEN_WORD);
        tw_buf_add_char(&json->token, c);
    } else {
        return TW_JSON_DAMAGED;
    }
    return TW_JSON_NEEDS_MORE;
}

static enum tw_json_step step(struct tw_json_stream *json, struct tw_str *input)
{
    if (json->inside == TW_JSON_TOKEN_NOTHING) {
        char c = input->ptr[0];
        *input = tw_str_skip(*input, 1);
        json->lines += c == '\n';
        return tw_is_space(c) ? TW_JSON_NEEDS_MORE : take_punctuation(json, c);
    }
    if (!(json->inside == TW_JSON_TOKEN_WORD ? read_word : read_string)(json, input))
        return TW_JSON_NEEDS_MORE;
    json->inside = TW_JSON_TOKEN_NOTHING;
    if (json->expects == TW_JSON_PART_KEY) {
        take_key(json);
        return TW_JSON_NEEDS_MORE;
    }
    json->expects = TW_JSON_PART_COMMA;
    return TW_JSON_SCALAR;
}

static const char *damage(const struct tw_json_stream *json)
{
    static const char *const expected[] = {
        [TW_JSON_PART_VALUE] = "expected a value",
        [TW_JSON_PART_KEY] = "expected a key in double quotes",
        [TW_JSON_PART_COLON] = "expected a colon",
        [TW_JSON_PART_COMMA] = "expected a comma or a closing bracket",
    };
    return json->closers.len >= TW_JSON_DEEPEST_NESTING ? NESTED_TOO_DEEPLY(TW_JSON_DEEPEST_NESTING)
                                                        : expected[json->expects];
}

enum tw_json_step tw_json_next(struct tw_json_stream *json, struct tw_str *input,
                               struct tw_json_item *item)
{
    enum tw_json_step result = TW_JSON_NEEDS_MORE;
    while (input->len && result == TW_JSON_NEEDS_MORE)
        result = step(json, input);
    item->path = tw_buf_str(&json->path);
    item->text = result == TW_JSON_DAMAGED ? tw_str_of(damage(json)) : tw_buf_str(&json->token);
    return result;
}

size_t tw_json_held_bytes(const struct tw_json_stream *json)
{
    return json->token.cap + json->closers.cap + json->path.cap;
}

struct tw_json_state tw_json_save(const struct tw_json_stream *json)
{
    return (struct tw_json_state){
        .expects = json->expects,
        .inside = json->inside,
        .token = tw_buf_str(&json->token),
        .closers = tw_buf_str(&json->closers),
        .path = tw_buf_str(&json->path),
        .lines = json->lines,
    };
}

void tw_json_load(struct tw_json_stream *json, const struct tw_json_state *saved)
{
    json->expects = saved->expects;
    json->inside = saved->inside;
    json->lines = TW_MIN(saved->lines, INT64_MAX / 2);
    tw_buf_set(&json->token, tw_str_take(saved->token, LONGEST_TOKEN_BYTES));
    tw_buf_set(&json->closers, saved->closers);
    tw_buf_set(&json->path, saved->path);
}

void tw_json_free(struct tw_json_stream *json)
{
    tw_buf_free(&json->token);
    tw_buf_free(&json->closers);
    tw_buf_free(&json->path);
}
