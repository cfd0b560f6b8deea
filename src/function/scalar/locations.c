/* function/scalar/locations.c: the parts of URLs and of paths. */
#include "function/scalar/families.h"
#include "types/characters.h"

/* Cuts `*text` at the first `mark`, and returns what followed it; `ptr` is NULL if there is none. */
static Str cut_at(Str *text, char mark) {
    const char *at = text->len ? memchr(text->ptr, mark, text->len) : NULL;
    if (!at) return (Str){0};
    Str rest = {at + 1, (size_t)(text->ptr + text->len - at - 1)};
    text->len = (size_t)(at - text->ptr);
    return rest;
}

/* The offset just past the last of the marks; 0 if there is none. */
static size_t after_last(Str text, char mark, char other_mark) {
    while (text.len && text.ptr[text.len - 1] != mark && text.ptr[text.len - 1] != other_mark) text.len--;
    return text.len;
}

typedef enum UrlPart {
    PROTOCOL,
    AUTHORITY,
    USERINFO,
    HOST,
    PORT,
    PATH,
    QUERY,
    PATH_AND_QUERY,
    FRAGMENT,
    URL_PARTS
} UrlPart;

/* As RFC 3986 divides it. A part that is absent keeps its NULL `ptr`. */
static void split_url(Str rest, Str parts[URL_PARTS]) {
    parts[FRAGMENT] = cut_at(&rest, '#');
    const char *end = rest.ptr + rest.len;
    parts[QUERY] = cut_at(&rest, '?');
    Str scheme = rest, after_scheme = cut_at(&scheme, ':');
    if (after_scheme.ptr && scheme.len && !memchr(scheme.ptr, '/', scheme.len)) {
        parts[PROTOCOL] = scheme;
        rest = after_scheme;
    }
    if (rest.len >= 2 && rest.ptr[0] == '/' && rest.ptr[1] == '/') {
        Str authority = {rest.ptr + 2, rest.len - 2};
        cut_at(&authority, '/');
        rest = (Str){authority.ptr + authority.len, rest.len - 2 - authority.len};
        size_t host = after_last(authority, '@', '@'), port = after_last(authority, ':', ']');
        bool has_port = port > host && authority.ptr[port - 1] == ':';
        parts[AUTHORITY] = authority;
        parts[HOST] = str_slice(authority, host, has_port ? port - 1 : authority.len);
        if (host) parts[USERINFO] = str_slice(authority, 0, host - 1);
        if (has_port) parts[PORT] = str_slice(authority, port, authority.len);
    }
    parts[PATH] = rest;
    parts[PATH_AND_QUERY] = (Str){rest.ptr, (size_t)(end - rest.ptr)};
}

static Str find_parameter(Str query, Str name) {
    for (Str next; query.ptr; query = next) {
        next = cut_at(&query, '&');
        Str value = cut_at(&query, '=');
        if (value.ptr && str_equal(query, name)) return value;
    }
    return (Str){0};
}

static Status url_part_row(const Row *row) {
    static const Str names[URL_PARTS] = {{"PROTOCOL", 8}, {"AUTHORITY", 9}, {"USERINFO", 8}, {"HOST", 4}, {"PORT", 4},
                                         {"PATH", 4},     {"QUERY", 5},     {"FILE", 4},     {"REF", 3}};
    size_t part = 0;
    while (part < URL_PARTS && !str_equal_nocase(row_text(row, 1), names[part])) part++;
    if (part == URL_PARTS) return row_fail(row, "unknown part of a URL");
    Str parts[URL_PARTS] = {0};
    split_url(row_text(row, 0).len ? row_text(row, 0) : STR(""), parts);
    Str found = !row_has(row, 2) ? parts[part]
                : part == QUERY  ? find_parameter(parts[part], row_text(row, 2))
                                 : (Str){0};
    return found.ptr ? row_give_text(row, found) : row_give_null(row);
}

static Status filename_row(const Row *row) {
    Str path = row_text(row, 0), name = str_slice(path, after_last(path, '/', '\\'), path.len);
    size_t extension = row_has(row, 1) && row_integer(row, 1) ? after_last(name, '.', '.') : 0;
    return row_give_text(row, extension ? str_slice(name, 0, extension - 1) : name);
}

static Status directory_row(const Row *row) {
    Str path = row_text(row, 0);
    size_t name = after_last(path, '/', '\\');
    return row_give_text(row, path.len == 1 && name ? path : str_slice(path, 0, MAX(name, 1) - 1));
}

static const ScalarFunction functions[] = {
    {"parse_url", NULL, "parse_url(url, 'part'[, key])",
     "Its `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `PORT`, `PATH`, `QUERY`, `FILE` or `REF`, or the value of a key "
     "in its `QUERY`; NULL if it has none.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, .row = url_part_row},
               {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, .row = url_part_row})},
    {"parse_filename", NULL, "parse_filename(path[, without_extension])", "What follows the last slash or backslash.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = filename_row, .flags = SAFE},
               {{TYPE_VARCHAR, TYPE_BOOLEAN}, TYPE_VARCHAR, .row = filename_row, .flags = SAFE})},
    {"parse_dirpath", NULL, "parse_dirpath(path)", "What comes before it.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = directory_row, .flags = SAFE})},
};

const ScalarFamily location_functions = {"URLs and paths", functions, COUNT_OF(functions)};
