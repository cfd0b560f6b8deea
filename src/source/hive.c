#include "source/hive.h"

#include <stdlib.h>

#include "types/characters.h"
#include "types/value_text.h"

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

typedef struct Pair {
    Str key, text;
} Pair;

typedef LIST_OF(Pair) PairList;

static int hex_digit(char c) {
    c = ascii_lower(c);
    return c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* A percent sign that starts no escape stands for itself. */
static Status unescape(Arena *arena, Error *error, Str path, Str text, Str *out) {
    *out = text;
    if (memchr(text.ptr, '%', text.len)) {
        char *bytes;
        size_t len = 0;
        TRY(ARENA_ARRAY(arena, text.len, &bytes));
        for (size_t i = 0; i < text.len; i++) {
            bool escaped = text.ptr[i] == '%' && i + 2 < text.len && hex_digit(text.ptr[i + 1]) >= 0 &&
                           hex_digit(text.ptr[i + 2]) >= 0;
            bytes[len++] = (char)(escaped ? hex_digit(text.ptr[i + 1]) * 16 + hex_digit(text.ptr[i + 2]) : text.ptr[i]);
            i += escaped ? 2 : 0;
        }
        *out = (Str){bytes, len};
    }
    if (str_is_utf8(*out)) return STATUS_OK;
    error_hint(error, "To read the files without partitions, use read_parquet(..., hive_partitioning = false).");
    return error_set(error, STATUS_IO, "'%s': a partition's name is not valid UTF-8", path.ptr);
}

static const Pair *find_pair(const PairList *pairs, Str key) {
    for (uint32_t i = 0; i < pairs->count; i++)
        if (str_equal_nocase(pairs->items[i].key, key)) return &pairs->items[i];
    return NULL;
}

/* The directories of the form key=text. Of a repeated key, the outermost counts. */
static Status split_path(Arena *arena, Error *error, Str path, PairList *pairs) {
    pairs->count = 0;
    for (const char *at = path.ptr, *end; (end = strchr(at, '/')); at = end + 1) {
        const char *sign = memchr(at, '=', (size_t)(end - at));
        if (!sign || sign == at || memchr(sign + 1, '=', (size_t)(end - sign - 1))) continue;
        Pair pair = {.text = {sign + 1, (size_t)(end - sign - 1)}};
        TRY(unescape(arena, error, path, (Str){at, (size_t)(sign - at)}, &pair.key));
        if (!find_pair(pairs, pair.key)) TRY(LIST_PUSH(arena, pairs, pair));
    }
    return STATUS_OK;
}

static bool is_made_of(Str text, const char *characters) {
    for (size_t i = 0; i < text.len; i++)
        if (!strchr(characters, text.ptr[i])) return false;
    return text.len > 0;
}

/* Judged before escapes are undone, as DuckDB does. A number with a leading zero is a code, and stays text. */
static TypeId guess_type(Str text) {
    Value value;
    Str digits = text.len && text.ptr[0] == '-' ? str_slice(text, 1, text.len) : text;
    TypeId guess = TYPE_TIMESTAMP;
    if (is_made_of(digits, "0123456789"))
        guess = digits.ptr[0] == '0' && digits.len > 1 ? TYPE_VARCHAR : TYPE_BIGINT;
    else if (is_made_of(text, "0123456789-"))
        guess = TYPE_DATE;
    else if (!text.len || text.ptr[0] < '0' || text.ptr[0] > '9')
        guess = TYPE_VARCHAR;
    return guess != TYPE_VARCHAR && value_parse(NULL, text, type_of(guess), &value) ? guess : TYPE_VARCHAR;
}

/* In a column of text, "null" is just a word. */
static bool spells_null(Str text, TypeId type) {
    if (str_equal(text, STR(HIVE_NULL))) return true;
    return type != TYPE_VARCHAR && str_equal_nocase(text, STR("NULL"));
}

static TypeId choose_type(const Partitions *partitions, uint32_t column, uint32_t path_count) {
    TypeId chosen = TYPE_NULL;
    for (size_t i = 0; i < path_count; i++) {
        Str text = partitions->values[i * partitions->column_count + column].bytes;
        if (spells_null(text, TYPE_NULL)) continue;
        TypeId guess = guess_type(text);
        if (chosen != TYPE_NULL && guess != chosen) return TYPE_VARCHAR;
        chosen = guess;
    }
    return chosen == TYPE_NULL ? TYPE_VARCHAR : chosen;
}

static Status type_column(Arena *arena, Error *error, const PathList *paths, bool as_text, uint32_t column,
                          Partitions *partitions) {
    const Type *type = type_of(as_text ? TYPE_VARCHAR : choose_type(partitions, column, paths->count));
    partitions->columns[column].type = type;
    for (size_t i = 0; i < paths->count; i++) {
        Value *value = &partitions->values[i * partitions->column_count + column];
        if (spells_null(value->bytes, type->id))
            *value = value_null(type);
        else if (type->id == TYPE_VARCHAR)
            TRY(unescape(arena, error, paths->items[i], value->bytes, &value->bytes));
        else
            value_parse(NULL, value->bytes, type, value);
    }
    return STATUS_OK;
}

/* Whether the path has exactly the columns' keys. */
static bool take_texts(const PairList *pairs, const Partitions *partitions, Value *out) {
    for (uint32_t i = 0; i < partitions->column_count; i++) {
        const Pair *pair = find_pair(pairs, partitions->columns[i].name);
        if (!pair) return false;
        out[i] = value_varchar(pair->text);
    }
    return pairs->count == partitions->column_count;
}

static int compare_names(const void *a, const void *b) {
    return str_compare(((const Field *)a)->name, ((const Field *)b)->name);
}

Status hive_find_partitions(Arena *arena, Error *error, const PathList *paths, HiveOptions options, Partitions *out) {
    *out = (Partitions){0};
    if (options.mode == HIVE_IGNORE) return STATUS_OK;
    PairList pairs = {0};
    TRY(split_path(arena, error, paths->items[0], &pairs));
    Partitions found = {.column_count = pairs.count};
    TRY(ARENA_ZEROS(arena, pairs.count, &found.columns));
    TRY(ARENA_ARRAY(arena, (size_t)pairs.count * paths->count, &found.values));
    for (uint32_t i = 0; i < pairs.count; i++) found.columns[i].name = pairs.items[i].key;
    qsort(found.columns, found.column_count, sizeof *found.columns, compare_names);
    for (size_t i = 0; i < paths->count; i++) {
        TRY(split_path(arena, error, paths->items[i], &pairs));
        if (take_texts(&pairs, &found, found.values + i * found.column_count)) continue;
        if (options.mode == HIVE_DETECT) return STATUS_OK;
        return error_set(error, STATUS_BIND, "'%s' and '%s' have different partition keys", paths->items[0].ptr,
                         paths->items[i].ptr);
    }
    for (uint32_t i = 0; i < found.column_count; i++) TRY(type_column(arena, error, paths, options.as_text, i, &found));
    *out = found;
    return STATUS_OK;
}
