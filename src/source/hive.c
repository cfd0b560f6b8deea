#include "source/hive.h"

#include <stdlib.h>

#include "types/characters.h"
#include "types/coerce.h"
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

static const Type *find_type(Arena *arena, Str name) {
    static const struct {
        const char *name;
        TypeId id;
    } aliases[] = {{"INT", TYPE_INTEGER},
                   {"LONG", TYPE_BIGINT},
                   {"BOOL", TYPE_BOOLEAN},
                   {"TEXT", TYPE_VARCHAR},
                   {"STRING", TYPE_VARCHAR},
                   {"DATETIME", TYPE_TIMESTAMP},
                   {"TIMESTAMPTZ", TYPE_TIMESTAMPTZ}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (str_equal_nocase(name, str_from_c(aliases[i].name))) return type_of(aliases[i].id);
    for (TypeId id = TYPE_BOOLEAN; id <= TYPE_INTERVAL; id++)
        if (id != TYPE_DECIMAL && id != TYPE_BLOB && str_equal_nocase(name, str_from_c(type_name(arena, type_of(id)))))
            return type_of(id);
    return NULL;
}

Status hive_read_types(Arena *arena, Error *error, const Value *names, HiveOptions *options) {
    if (names->type->id != TYPE_STRUCT || names->is_null || type_is_unnamed_struct(names->type))
        return error_set(error, STATUS_BIND, "hive_types must be a struct such as {'day': DATE}");
    Field *fields;
    TRY(ARENA_COPY(arena, names->type->fields, names->item_count, &fields));
    for (uint32_t i = 0; i < names->item_count; i++) {
        const Value *name = &names->items[i];
        fields[i].type = name->type->id == TYPE_VARCHAR && !name->is_null ? find_type(arena, name->bytes) : NULL;
        if (!fields[i].type)
            return error_set(error, STATUS_BIND, "a partition column cannot have the type %s",
                             value_describe(arena, name));
    }
    options->types = fields;
    options->type_count = names->item_count;
    return STATUS_OK;
}

static const Field *find_field(const Field *fields, uint32_t count, Str name) {
    for (uint32_t i = 0; i < count; i++)
        if (str_equal_nocase(fields[i].name, name)) return &fields[i];
    return NULL;
}

static Status type_column(Arena *arena, Error *error, const PathList *paths, HiveOptions options, uint32_t column,
                          Partitions *partitions) {
    const Field *given = find_field(options.types, options.type_count, partitions->columns[column].name);
    const Type *type =
        given ? given->type : type_of(options.as_text ? TYPE_VARCHAR : choose_type(partitions, column, paths->count));
    partitions->columns[column].type = type;
    for (size_t i = 0; i < paths->count; i++) {
        Value *value = &partitions->values[i * partitions->column_count + column];
        if (spells_null(value->bytes, type->id)) {
            *value = value_null(type);
            continue;
        }
        TRY(unescape(arena, error, paths->items[i], value->bytes, &value->bytes));
        Value text = *value;
        if (type->id != TYPE_VARCHAR && !value_parse(options.zone, text.bytes, type, value))
            return error_set(error, STATUS_VALUE, "cannot convert the partition value %s in '%s' to %s",
                             value_describe(arena, &text), paths->items[i].ptr, type_name(arena, type));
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

static Status find_partitions(Arena *arena, Error *error, const PathList *paths, HiveOptions options, Partitions *out) {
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
    for (uint32_t i = 0; i < found.column_count; i++) TRY(type_column(arena, error, paths, options, i, &found));
    *out = found;
    return STATUS_OK;
}

Status hive_find_partitions(Arena *arena, Error *error, const PathList *paths, HiveOptions options, Partitions *out) {
    TRY(find_partitions(arena, error, paths, options, out));
    for (const Field *given = options.types; options.type_count--; given++)
        if (!find_field(out->columns, out->column_count, given->name))
            return error_set(error, STATUS_BIND, "hive_types names \"%.*s\", which is not a partition column",
                             STR_ARG(given->name));
    return STATUS_OK;
}

static void write_escaped(Str plain, bool escapes_first, Text *text) {
    for (size_t i = 0; i < plain.len; i++) {
        char c = ascii_lower(plain.ptr[i]);
        bool is_safe = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
        if (is_safe && (i || !escapes_first))
            text_add_char(text, plain.ptr[i]);
        else
            text_printf(text, "%%%02X", (uint8_t)plain.ptr[i]);
    }
}

/* Readers pass over names that start with a dot or an underscore. */
void hive_write_directory(const Zone *zone, Str name, const Value *value, Text *text) {
    Text plain = {.arena = text->arena};
    write_escaped(name, name.len && (name.ptr[0] == '.' || name.ptr[0] == '_'), text);
    text_add_char(text, '=');
    if (value->is_null) {
        text_add_c(text, HIVE_NULL);
    } else {
        value_write_text_in(zone, value, &plain);
        write_escaped((Str){plain.ptr, plain.len}, spells_null((Str){plain.ptr, plain.len}, TYPE_NULL), text);
    }
    text->failed |= plain.failed;
    text_add_char(text, '/');
}
