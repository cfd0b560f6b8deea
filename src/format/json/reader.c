#include "format/json/reader.h"

#include "base/limits.h"
#include "format/json/scalar.h"
#include "function/map_keys.h"
#include "types/coerce.h"
#include "types/decimal.h"

#define FIRST_ELEMENTS 16

static const AccessPath whole_path = {.used = true, .whole = true};

static ReaderKind kind_of(const Shape *shape) {
    switch (shape->type->id) {
    case TYPE_BIGINT: return READER_BIGINT;
    case TYPE_DOUBLE: return READER_DOUBLE;
    case TYPE_VARCHAR: return READER_VARCHAR;
    case TYPE_VARIANT: return shape->is_unseen ? READER_SCALAR : READER_VARIANT;
    case TYPE_LIST: return READER_LIST;
    case TYPE_MAP: return READER_MAP;
    case TYPE_STRUCT: return READER_STRUCT;
    default: return READER_SCALAR;
    }
}

Status json_reader_init(Arena *arena, const Shape *shape, const AccessPath *path, bool is_guessed, const Reader *parent,
                        Reader *out) {
    const Type *type = shape->type;
    *out = (Reader){.type = type, .shape = shape, .path = path, .parent = parent};
    if (!path) return STATUS_OK;
    out->kind = kind_of(shape);
    out->allowed = traits_of_type(type->id);
    if (out->kind == READER_MAP) path = &whole_path; /* Its keys have to be checked. */
    TRY(ARENA_ARRAY(arena, type->field_count, &out->children));
    for (uint32_t i = 0; i < type->field_count; i++)
        TRY(json_reader_init(arena, &shape->children[i], access_path_child(path, i), is_guessed, out,
                             &out->children[i]));
    if (out->kind != READER_STRUCT) return STATUS_OK;
    out->takes_new_keys = out->takes_missing_keys = !is_guessed;
    out->takes_arrays = type_is_unnamed_struct(type) || (parent && parent->kind == READER_MAP);
    TRY(ARENA_NEW(arena, &out->keys));
    for (uint32_t i = 0; i < type->field_count; i++) TRY(json_keys_add(arena, out->keys, shape->children[i].key));
    return STATUS_OK;
}

/* Slots */

static bool has_elements(const Reader *reader) { return reader->kind == READER_LIST || reader->kind == READER_MAP; }

static Status resize(Reader *reader, Arena *arena, uint32_t kept, uint32_t capacity) {
    reader->capacity = capacity;
    if (reader->kind == READER_SKIP) return STATUS_OK;
    size_t width = physical_bytes(reader->type->physical);
    uint8_t *data, *valid;
    TRY(ARENA_ZEROS(arena, capacity * width, &data));
    TRY(ARENA_ZEROS(arena, capacity, &valid));
    reader->data = kept ? memcpy(data, reader->data, kept * width) : data;
    reader->valid = kept ? memcpy(valid, reader->valid, kept) : valid;
    for (uint32_t i = 0; reader->kind == READER_STRUCT && i < reader->type->field_count; i++)
        TRY(resize(&reader->children[i], arena, kept, capacity));
    return STATUS_OK;
}

/* Lists get room for a few more elements than they had in the last batch. */
static Status begin_lists(Reader *reader, Arena *arena) {
    if (has_elements(reader)) {
        uint64_t likely = (uint64_t)reader->element_count * 9 / 8;
        reader->element_count = 0;
        return json_reader_begin(reader->children, arena, (uint32_t)MIN(likely, UINT32_MAX));
    }
    for (uint32_t i = 0; reader->kind == READER_STRUCT && i < reader->type->field_count; i++)
        TRY(begin_lists(&reader->children[i], arena));
    return STATUS_OK;
}

Status json_reader_begin(Reader *reader, Arena *arena, uint32_t capacity) {
    TRY(resize(reader, arena, 0, capacity));
    return begin_lists(reader, arena);
}

void json_reader_clear(Reader *reader, uint32_t slot) {
    if (reader->kind == READER_SKIP) return;
    size_t width = physical_bytes(reader->type->physical);
    reader->valid[slot] = false;
    memset((char *)reader->data + slot * width, 0, width);
    for (uint32_t i = 0; reader->kind == READER_STRUCT && i < reader->type->field_count; i++)
        json_reader_clear(&reader->children[i], slot);
}

static Status make_vector(const Reader *reader, Arena *arena, uint32_t count, bool is_final, Vector *out) {
    if (reader->kind == READER_SKIP) return vector_nulls(arena, reader->type, count, out);
    *out = (Vector){.type = reader->type, .count = count, .data = reader->data};
    if (!is_final || memchr(reader->valid, false, count)) out->valid = reader->valid;
    if (!type_is_nested(reader->type)) return STATUS_OK;
    TRY(ARENA_ARRAY(arena, reader->type->field_count, &out->children));
    for (uint32_t i = 0; i < reader->type->field_count; i++)
        TRY(make_vector(&reader->children[i], arena, has_elements(reader) ? reader->element_count : count, is_final,
                        &out->children[i]));
    return STATUS_OK;
}

Status json_reader_finish(const Reader *reader, Arena *arena, uint32_t count, Vector *out) {
    return make_vector(reader, arena, count, true, out);
}

/* Scalars */

static __attribute__((cold)) const char *unfit(Reading *reading, const Reader *reader, const char *at) {
    reading->unfit = reader;
    return json_fail_with(&reading->json.lexer, at, STATUS_MISFIT);
}

static const char *out_of_memory(Reading *reading, const char *at) {
    return json_fail_with(&reading->json.lexer, at, STATUS_MEMORY);
}

/* `text` is a string's value, or the JSON of any other. Returns `end`. */
static const char *store_given(Reading *reading, Reader *reader, Str text, const char *start, const char *end,
                               uint32_t slot) {
    TypeId id = reader->type->id;
    char *bytes;
    if (id == TYPE_VARCHAR)
        return str_copy(reading->arena, text, (Str *)reader->data + slot) == STATUS_OK ? end
                                                                                       : out_of_memory(reading, start);
    if (reader->kind > READER_SCALAR || (*start | 0x20) == '{') return unfit(reading, reader, start);
    if (id == TYPE_BLOB && ARENA_ARRAY(reading->arena, text.len, &bytes) != STATUS_OK)
        return out_of_memory(reading, start);
    bool fits = id == TYPE_BLOB ? scalar_blob(text, bytes, (Str *)reader->data + slot)
                                : scalar_from_given_text(reading->format, text, reader->type, reader->data, slot);
    return fits ? end : unfit(reading, reader, start);
}

/* Whatever has no quicker way. */
static NO_INLINE const char *read_scalar(Reading *reading, Reader *reader, const char *start, uint32_t slot,
                                         uint32_t depth) {
    JsonLexer *lexer = &reading->json.lexer;
    const char *end;
    Str text;
    JsonNumber number;
    bool fits = false;
    if (*start == '"') {
        JSON_TRY(end, json_string(lexer, start, &text));
        if (!reading->is_guessed) return store_given(reading, reader, text, start, end, slot);
        fits = scalar_from_guessed_string(reading->format, text, reader->type, reader->allowed, reader->data, slot);
    } else if (reading->is_guessed && *start < '[') {
        JSON_TRY(end, json_number(lexer, start, &number));
        fits = scalar_from_guessed_number(&number, reader->type, reader->allowed, reader->data, slot);
    } else {
        JSON_TRY(end, json_skip_value(lexer, start, depth));
        fits = reader->type->id == TYPE_BOOLEAN && (*start == 't' || *start == 'f');
        if (fits)
            ((uint8_t *)reader->data)[slot] = *start == 't';
        else if (!reading->is_guessed)
            return store_given(reading, reader, (Str){start, (size_t)(end - start)}, start, end, slot);
    }
    return fits ? end : unfit(reading, reader, start);
}

ALWAYS_INLINE const char *read_number(Reading *reading, Reader *reader, ReaderKind kind, const char *start,
                                      uint32_t slot, uint32_t depth) {
    JsonNumber number;
    const char *end;
    if (UNLIKELY(*start == '"' || *start >= '[')) return read_scalar(reading, reader, start, slot, depth);
    JSON_TRY(end, json_number(&reading->json.lexer, start, &number));
    bool is_short = kind == READER_DOUBLE
                        ? number.digit_count <= DOUBLE_SAFE_DIGITS
                        : !number.scale && number.digit_count <= JSON_WORD_DIGITS && number.digits <= INT64_MAX;
    if (UNLIKELY(!is_short || number.form != JSON_PLAIN)) return read_scalar(reading, reader, start, slot, depth);
    int64_t digits = (int64_t)number.digits;
    if (kind == READER_DOUBLE)
        ((double *)reader->data)[slot] = (double)digits / real_powers_of_ten[number.scale] * (1 - 2 * number.negative);
    else
        ((int64_t *)reader->data)[slot] = number.negative ? -digits : digits;
    return end;
}

ALWAYS_INLINE const char *read_varchar(Reading *reading, Reader *reader, const char *start, uint32_t slot,
                                       uint32_t depth) {
    Str string;
    const char *end;
    if (UNLIKELY(*start != '"')) return read_scalar(reading, reader, start, slot, depth);
    JSON_TRY(end, json_string(&reading->json.lexer, start, &string));
    if (UNLIKELY(string.ptr != start + 1)) return store_given(reading, reader, string, start, end, slot);
    ((Str *)reader->data)[slot] = string;
    return end;
}

/* Containers */

static const char *read_container(Reading *reading, Reader *reader, const char *start, uint32_t slot, uint32_t depth);

ALWAYS_INLINE const char *read_value(Reading *reading, Reader *reader, const char *at, uint32_t slot, uint32_t depth) {
    if (reader->kind == READER_SKIP) return json_skip_value(&reading->json.lexer, at, depth);
    if (*at == 'n' && !reading->format->keeps_null) return json_word(&reading->json.lexer, at, STR("null"));
    reader->valid[slot] = true;
    if (reader->kind == READER_VARCHAR) return read_varchar(reading, reader, at, slot, depth);
    if (reader->kind == READER_BIGINT) return read_number(reading, reader, READER_BIGINT, at, slot, depth);
    if (reader->kind == READER_DOUBLE) return read_number(reading, reader, READER_DOUBLE, at, slot, depth);
    if (reader->kind == READER_SCALAR) return read_scalar(reading, reader, at, slot, depth);
    if (reader->kind == READER_VARIANT)
        return json_read_variant(&reading->json, at, depth, reader->path, (Str *)reader->data + slot);
    return read_container(reading, reader, at, slot, depth);
}

NO_INLINE const char *json_reader_read(Reading *reading, Reader *reader, const char *at, uint32_t slot,
                                       uint32_t depth) {
    return read_value(reading, reader, at, slot, depth);
}

static const char *read_fields(Reading *reading, Reader *reader, const char *start, uint32_t slot, uint32_t depth) {
    JsonLexer *lexer = &reading->json.lexer;
    Keys *keys = reader->keys;
    KeyCursor cursor = json_keys_begin_object(keys);
    bool is_closed;
    const char *at = json_first_item(lexer, start, '}', &is_closed);
    while (!is_closed) {
        const char *key = at;
        Str name;
        JSON_TRY(at, json_keys_read(keys, &cursor, lexer, at, &name));
        if (LIKELY(cursor.key != INDEX_NONE)) {
            Reader *field = &reader->children[cursor.key];
            if (UNLIKELY(cursor.is_repeat)) json_reader_clear(field, slot);
            JSON_TRY(at, read_value(reading, field, at, slot, depth));
        } else {
            JSON_TRY(at, reader->takes_new_keys ? json_skip_value(lexer, at, depth) : unfit(reading, reader, key));
        }
        JSON_TRY(at, json_next_item(lexer, at, '}', &is_closed));
    }
    return reader->takes_missing_keys || cursor.distinct_count == keys->list.count ? at : unfit(reading, reader, start);
}

static const char *read_tuple(Reading *reading, Reader *reader, const char *start, uint32_t slot, uint32_t depth) {
    bool is_closed;
    const char *at = json_first_item(&reading->json.lexer, start, ']', &is_closed);
    for (uint32_t i = 0; i < reader->type->field_count; i++) {
        if (is_closed) return unfit(reading, reader, start);
        JSON_TRY(at, json_reader_read(reading, &reader->children[i], at, slot, depth));
        JSON_TRY(at, json_next_item(&reading->json.lexer, at, ']', &is_closed));
    }
    return is_closed ? at : unfit(reading, reader, start);
}

/* The slot for the next element is then `element_count - 1`. */
ALWAYS_INLINE bool add_element(Reading *reading, Reader *list) {
    uint32_t count = list->element_count++;
    if (LIKELY(count < list->children->capacity)) return true;
    return count < UINT32_MAX / 2 &&
           resize(list->children, reading->arena, count, MAX(2 * count, FIRST_ELEMENTS)) == STATUS_OK;
}

static const char *read_elements(Reading *reading, Reader *list, const char *at, uint32_t depth) {
    bool is_closed;
    for (at = json_first_item(&reading->json.lexer, at, ']', &is_closed); !is_closed;) {
        if (!add_element(reading, list)) return out_of_memory(reading, at);
        JSON_TRY(at, read_value(reading, list->children, at, list->element_count - 1, depth));
        JSON_TRY(at, json_next_item(&reading->json.lexer, at, ']', &is_closed));
    }
    return at;
}

/* An object's keys and values, as a map's. */
static const char *read_entries(Reading *reading, Reader *map, const char *at, uint32_t depth) {
    JsonLexer *lexer = &reading->json.lexer;
    Reader *entry = map->children;
    bool is_closed;
    for (at = json_first_item(lexer, at, '}', &is_closed); !is_closed;) {
        const char *key = at;
        Str name;
        JSON_TRY(at, json_key(lexer, key, &name));
        if (!add_element(reading, map)) return out_of_memory(reading, at);
        uint32_t slot = map->element_count - 1;
        entry->valid[slot] = true;
        if (!json_reader_read(reading, &entry->children[0], key, slot, depth)) return NULL;
        JSON_TRY(at, json_reader_read(reading, &entry->children[1], json_skip_spaces(lexer, at), slot, depth));
        JSON_TRY(at, json_next_item(lexer, at, '}', &is_closed));
    }
    return at;
}

/* STATUS_MISFIT for a key that is NULL or repeats. */
static Status check_map_keys(Arena *arena, const Reader *map, ListEntry entries) {
    ArenaMark mark = arena_mark(arena);
    KeyChecker checker = {.arena = arena};
    const Value *offender;
    Vector keys;
    TRY(make_vector(&map->children->children[0], arena, map->element_count, false, &keys));
    TRY(map_keys_check(&checker, &keys, entries, &offender));
    arena_rewind(arena, mark);
    return offender ? STATUS_MISFIT : STATUS_OK;
}

static const char *read_container(Reading *reading, Reader *reader, const char *start, uint32_t slot, uint32_t depth) {
    if ((*start | 0x20) != '{') return unfit(reading, reader, start);
    if (depth >= LIMIT_NESTING) return json_fail_with(&reading->json.lexer, start, STATUS_LIMIT);
    if (reader->kind == READER_STRUCT) {
        if (*start == '{') return read_fields(reading, reader, start, slot, depth + 1);
        return reader->takes_arrays ? read_tuple(reading, reader, start, slot, depth + 1)
                                    : unfit(reading, reader, start);
    }
    if (*start == '{' && reader->kind == READER_LIST) return unfit(reading, reader, start);
    uint32_t first = reader->element_count;
    const char *end;
    JSON_TRY(end, *start == '[' ? read_elements(reading, reader, start, depth + 1)
                                : read_entries(reading, reader, start, depth + 1));
    ListEntry entries = ((ListEntry *)reader->data)[slot] = (ListEntry){first, reader->element_count - first};
    Status status = reader->kind == READER_MAP ? check_map_keys(reading->arena, reader, entries) : STATUS_OK;
    return status == STATUS_OK       ? end
           : status == STATUS_MISFIT ? unfit(reading, reader, start)
                                     : out_of_memory(reading, start);
}
