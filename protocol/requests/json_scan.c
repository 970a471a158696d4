#include "protocol/requests/json_scan.h"

#include "protocol/utf8.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 32

struct scanner {
    const char *at, *end;
    const char *cause;
    unsigned depth;
    bool saw_nul;
};

static bool stop(struct scanner *scanner, const char *cause)
{
    scanner->cause = cause;
    return false;
}

static int peek(const struct scanner *scanner)
{
    return scanner->at < scanner->end ? (uint8_t)*scanner->at : -1;
}

static bool take(struct scanner *scanner, int wanted)
{
    if (peek(scanner) != wanted)
        return false;
    scanner->at++;
    return true;
}

static bool take_word(struct scanner *scanner, const char *word)
{
    while (*word)
        if (!take(scanner, *word++))
            return false;
    return true;
}

static bool take_digits(struct scanner *scanner)
{
    const char *start = scanner->at;
    while (peek(scanner) >= '0' && peek(scanner) <= '9')
        scanner->at++;
    return scanner->at > start;
}

static void skip_space(struct scanner *scanner)
{
    for (int c = peek(scanner); c == ' ' || c == '\t' || c == '\r' || c == '\n'; c = peek(scanner))
        scanner->at++;
}

static bool scan_number(struct scanner *scanner)
{
    take(scanner, '-');
    const char *first = scanner->at;
    if (!take_digits(scanner))
        return stop(scanner, "expected a value");
    if (*first == '0' && scanner->at - first > 1)
        return stop(scanner, "a number can't start with 0; put it in quotes if it is text or a mode");
    if (take(scanner, '.') && !take_digits(scanner))
        return stop(scanner, "expected a digit");
    if (!take(scanner, 'e') && !take(scanner, 'E'))
        return true;
    if (!take(scanner, '+'))
        take(scanner, '-');
    return take_digits(scanner) || stop(scanner, "expected a digit");
}

/* The four digits after \u, or -1. */
static int take_code_unit(struct scanner *scanner)
{
    int unit = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        int c = peek(scanner), letter = c | 0x20;
        if (c >= '0' && c <= '9')
            unit = unit * 16 + c - '0';
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + letter - 'a' + 10;
        else
            return -1;
    }
    return unit;
}

/* These two return the bytes that the character takes in UTF-8, or 0 if it is not valid. */
static size_t take_escape(struct scanner *scanner)
{
    if (peek(scanner) > 0 && strchr("\"\\/bfnrt", peek(scanner))) {
        scanner->at++;
        return 1;
    }
    int unit = take(scanner, 'u') ? take_code_unit(scanner) : -1;
    if (unit < 0 || unit >> 10 == 0xDC00 >> 10)
        return 0;
    if (unit >> 10 == 0xD800 >> 10)
        return take_word(scanner, "\\u") && take_code_unit(scanner) >> 10 == 0xDC00 >> 10 ? 4 : 0;
    scanner->saw_nul |= unit == 0;
    return 1 + (unit >= 0x80) + (unit >= 0x800);
}

static size_t take_multibyte(struct scanner *scanner)
{
    size_t bytes = fs_utf8_length((const uint8_t *)scanner->at, scanner->end - scanner->at);
    scanner->at += bytes;
    return bytes;
}

static bool scan_string(struct scanner *scanner, size_t *string_bytes)
{
    size_t total = 0;
    while (!take(scanner, '"')) {
        int c = peek(scanner);
        size_t bytes = 1;
        if (c < ' ')
            return stop(scanner, "a string is not closed, or holds a control character");
        if (c < 0x80)
            scanner->at++;
        else if (bytes = take_multibyte(scanner), !bytes)
            return stop(scanner, "the text is not UTF-8");
        if (c == '\\' && (bytes = take_escape(scanner), !bytes))
            return stop(scanner, "a bad escape; a backslash itself is written \\\\");
        total += bytes;
    }
    *string_bytes = total;
    return true;
}

// NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it
static bool scan_value(struct scanner *scanner, struct fs_token *token);

static bool scan_key(struct scanner *scanner, struct fs_token *key)
{
    if (peek(scanner) != '"')
        return stop(scanner, "expected a key in straight double quotes");
    return scan_value(scanner, key) && (take(scanner, ':') || stop(scanner, "expected ':'"));
}

/* The rest of an object or a list. */
static bool scan_members(struct scanner *scanner, int closer, fs_member_visitor *visit, void *context)
{
    if (++scanner->depth > MAX_DEPTH)
        return stop(scanner, "values are nested too deeply");
    skip_space(scanner);
    for (bool more = peek(scanner) != closer; more; more = take(scanner, ',')) {
        struct fs_token key, value;
        skip_space(scanner);
        if (peek(scanner) == closer)
            return stop(scanner, "a comma stands before the closing bracket");
        if ((closer == '}' && !scan_key(scanner, &key)) || !scan_value(scanner, &value))
            return false;
        if (visit)
            visit(context, &key, &value);
    }
    scanner->depth--;
    return take(scanner, closer) ||
           stop(scanner, closer == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static bool scan_bare_value(struct scanner *scanner, struct fs_token *token)
{
    int first = peek(scanner);
    if (take(scanner, '"')) {
        token->kind = FS_TOKEN_STRING;
        return scan_string(scanner, &token->string_bytes);
    }
    if (take(scanner, '{')) {
        token->kind = FS_TOKEN_OBJECT;
        return scan_members(scanner, '}', NULL, NULL);
    }
    if (take(scanner, '['))
        return scan_members(scanner, ']', NULL, NULL);
    if (first == 't' || first == 'f')
        return take_word(scanner, first == 't' ? "true" : "false") || stop(scanner, "expected a value");
    if (first == 'n') {
        token->kind = FS_TOKEN_NULL;
        return take_word(scanner, "null") || stop(scanner, "expected a value");
    }
    token->kind = FS_TOKEN_NUMBER;
    return scan_number(scanner);
}

static bool scan_value(struct scanner *scanner, struct fs_token *token)
{
    skip_space(scanner);
    *token = (struct fs_token){.text = scanner->at, .kind = FS_TOKEN_OTHER};
    bool nul_before = scanner->saw_nul;
    scanner->saw_nul = false;
    if (!scan_bare_value(scanner, token))
        return false;
    token->bytes = scanner->at - token->text;
    token->holds_nul = scanner->saw_nul;
    scanner->saw_nul |= nul_before;
    skip_space(scanner);
    return true;
}
// NOLINTEND(misc-no-recursion)

bool fs_json_scan(const char *text, size_t bytes, fs_member_visitor *visit, void *context,
                  struct fs_json_fault *fault)
{
    struct scanner scanner = {.at = text, .end = text + bytes};
    skip_space(&scanner);
    if (!take(&scanner, '{')) {
        stop(&scanner, "expected '{'");
    } else if (scan_members(&scanner, '}', visit, context)) {
        skip_space(&scanner);
        if (scanner.at < scanner.end)
            stop(&scanner, "more follows the closing '}'");
    }
    *fault = (struct fs_json_fault){scanner.cause, scanner.at - text};
    return !scanner.cause;
}

bool fs_token_string(const struct fs_token *token, char *string, size_t capacity)
{
    if (token->kind != FS_TOKEN_STRING || token->holds_nul || token->string_bytes >= capacity)
        return false;
    string[token->string_bytes] = '\0';
    if (token->string_bytes == token->bytes - 2) {
        memcpy(string, token->text + 1, token->string_bytes);
        return true;
    }
    cJSON *unescaped = cJSON_ParseWithLength(token->text, token->bytes);
    if (!unescaped)
        return false;
    memcpy(string, unescaped->valuestring, token->string_bytes);
    cJSON_Delete(unescaped);
    return true;
}

bool fs_digits_value(const char *text, size_t bytes, uint64_t *value)
{
    uint64_t total = 0;
    for (size_t i = 0; i < bytes; i++) {
        unsigned digit = text[i] - '0';
        if (digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, digit, &total))
            return false;
    }
    *value = total;
    return bytes > 0;
}

bool fs_token_whole(const struct fs_token *token, uint64_t *value)
{
    if (token->kind != FS_TOKEN_NUMBER)
        return false;
    if (fs_digits_value(token->text, token->bytes, value))
        return true;
    /* A scanned number is followed by a delimiter, which stops strtod. */
    double number = strtod(token->text, NULL);
    if (number < 0 || number != floor(number))
        return false;
    *value = number < 0x1p64 ? (uint64_t)number : UINT64_MAX;
    return true;
}

/* Unlike strspn(), it needs no NUL. */
static const char *past(const char *at, const char *characters)
{
    while (strchr(characters, *at))
        at++;
    return at;
}

/* The token was scanned, so a list's bracket stops each of these spans. */
bool fs_token_wholes(const struct fs_token *token, uint64_t *values, size_t count)
{
    const char *at = token->text;
    for (size_t i = 0; i < count; i++) {
        if (*at != (i ? ',' : '['))
            return false;
        at = past(at + 1, " \t\r\n");
        const char *end = past(at, "0123456789+-.eE");
        const struct fs_token number = {.text = at, .bytes = end - at, .kind = FS_TOKEN_NUMBER};
        if (!number.bytes || !fs_token_whole(&number, &values[i]))
            return false;
        at = past(end, " \t\r\n");
    }
    return *at == ']';
}
