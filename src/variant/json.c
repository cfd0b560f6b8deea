#include "variant/json.h"

#include "base/limits.h"
#include "types/number_text.h"

JsonParser json_parser(Arena *arena) {
    return (JsonParser){.lexer = json_lexer(arena), .builder = variant_builder(arena), .padded.arena = arena};
}

static NO_INLINE void add_long_number(VariantBuilder *builder, Str text, bool is_exact, size_t scale) {
    Int128 unscaled;
    double real = 0;
    if (is_exact && decimal_parse(text, (uint32_t)scale, &unscaled)) {
        variant_add_exact(builder, unscaled, (uint32_t)scale);
        return;
    }
    real_parse(text, PHYSICAL_F64, &real);
    variant_add_real(builder, real, false);
}

ALWAYS_INLINE const char *add_number(JsonParser *p, const char *at) {
    JsonNumber number;
    JSON_TRY(at, json_number(&p->lexer, at, &number));
    bool is_plain = number.form == JSON_PLAIN;
    if (LIKELY(is_plain && number.digit_count <= JSON_WORD_DIGITS))
        variant_add_exact(&p->builder, number.negative ? -(Int128)number.digits : (Int128)number.digits,
                          (uint32_t)number.scale);
    else
        add_long_number(&p->builder, number.text, is_plain && number.digit_count <= DECIMAL_MAX_DIGITS, number.scale);
    return at;
}

static_assert(JSON_PADDING >= VARIANT_PLAIN_PADDING,
              "a string without escapes is copied from the text in whole blocks");

ALWAYS_INLINE void add_string(JsonParser *p, Str string) {
    (string.ptr == p->lexer.unescaped.ptr ? variant_add_string : variant_add_plain_string)(&p->builder, string);
}

/* In these, `wanted` is the chain of the parts that are read, or NULL for all. */
static const char *add_container(JsonParser *p, const char *at, uint32_t depth, const VariantBranch *wanted);

ALWAYS_INLINE const char *add_value(JsonParser *p, const char *at, uint32_t depth, const VariantBranch *wanted) {
    if (*at == '"') {
        Str string;
        JSON_TRY(at, json_string(&p->lexer, at, &string));
        add_string(p, string);
        return at;
    }
    if (*at < '[') return add_number(p, at);
    if ((*at | 0x20) == '{') return add_container(p, at, depth, wanted);
    if (*at == 'n')
        variant_add_null(&p->builder);
    else
        variant_add_boolean(&p->builder, *at == 't');
    return json_skip_value(&p->lexer, at, depth);
}

static const char *add_elements(JsonParser *p, const char *at, uint32_t depth) {
    bool is_closed;
    for (at = json_first_item(&p->lexer, at, ']', &is_closed); !is_closed;) {
        JSON_TRY(at, add_value(p, at, depth, NULL));
        JSON_TRY(at, json_next_item(&p->lexer, at, ']', &is_closed));
    }
    return at;
}

/* The fields have been sorted, with equal keys in the order in which they came; their bytes have not been moved. */
static NO_INLINE void keep_last_values(VariantBuilder *builder, const VariantField *fields, size_t count,
                                       VariantField first) {
    Text *key = &builder->key, *spellings = &builder->spellings;
    VariantField end = variant_next_field(builder);
    for (size_t i = 0; i < count; i++) { /* A buffer that is outgrown stays readable. */
        if (i + 1 < count && !strcmp(fields[i].key, fields[i + 1].key)) continue;
        text_add(key, (Str){fields[i].key, fields[i].bytes});
        if (fields[i].number_count)
            text_add(spellings, (Str){spellings->ptr + fields[i].first_number, fields[i].number_count});
    }
    size_t bytes = key->len - end.offset, number_count = spellings->len - end.first_number;
    memcpy(key->ptr + first.offset, key->ptr + end.offset, bytes);
    if (number_count) memcpy(spellings->ptr + first.first_number, spellings->ptr + end.first_number, number_count);
    key->len = first.offset + bytes;
    spellings->len = first.first_number + number_count;
}

static const VariantBranch *branches_of(const AccessPath *path) { return path->whole ? NULL : path->branches; }

static const VariantBranch *find_branch(const VariantBranch *branch, Str key) {
    while (branch && (branch->step.is_index || !str_equal(branch->step.key, key))) branch = branch->next;
    return branch;
}

ALWAYS_INLINE const char *add_field(JsonParser *p, const char *start, uint32_t depth, const VariantBranch *wanted) {
    Str key;
    const char *at;
    JSON_TRY(at, json_key(&p->lexer, start, &key));
    at = json_skip_spaces(&p->lexer, at);
    if (wanted) {
        const VariantBranch *branch = find_branch(wanted, key);
        if (!branch) return json_skip_value(&p->lexer, at, depth);
        wanted = branches_of(&branch->path);
    }
    if (UNLIKELY(p->fields.count == p->fields.capacity) &&
        !arena_make_room(p->padded.arena, (void **)&p->fields.items, p->fields.count, &p->fields.capacity,
                         sizeof *p->fields.items))
        return json_fail_with(&p->lexer, at, STATUS_MEMORY);
    /* Written in place: a copy would wait for the stores that it reads. */
    VariantField *field = &p->fields.items[p->fields.count++];
    field->offset = variant_next_field(&p->builder).offset;
    field->origin = (size_t)(p->lexer.end - start);
    field->first_number = variant_next_field(&p->builder).first_number;
    add_string(p, key);
    return add_value(p, at, depth, wanted);
}

static const char *add_fields(JsonParser *p, const char *at, uint32_t depth, const VariantBranch *wanted) {
    uint32_t outer_count = p->fields.count;
    VariantField first = variant_next_field(&p->builder);
    bool is_closed;
    for (at = json_first_item(&p->lexer, at, '}', &is_closed); !is_closed;) {
        JSON_TRY(at, add_field(p, at, depth, wanted));
        JSON_TRY(at, json_next_item(&p->lexer, at, '}', &is_closed));
    }
    uint32_t count = p->fields.count - outer_count;
    if (!count) return at;
    p->fields.count = outer_count;
    const VariantField *repeat = variant_sort_fields(&p->builder, p->fields.items + outer_count, count);
    if (repeat && !p->takes_repeated_keys) return json_fail(&p->lexer, p->lexer.end - repeat->origin, "duplicate key");
    if (repeat) keep_last_values(&p->builder, p->fields.items + outer_count, count, first);
    return at;
}

static const char *add_container(JsonParser *p, const char *at, uint32_t depth, const VariantBranch *wanted) {
    if (depth >= LIMIT_NESTING) return json_fail_with(&p->lexer, at, STATUS_LIMIT);
    (*at == '[' ? variant_begin_array : variant_begin_object)(&p->builder);
    JSON_TRY(at, *at == '[' ? add_elements(p, at, depth + 1) : add_fields(p, at, depth + 1, wanted));
    variant_end(&p->builder);
    return at;
}

const char *json_read_variant(JsonParser *parser, const char *at, uint32_t depth, const AccessPath *path, Str *out) {
    parser->fields.count = 0;
    variant_discard(&parser->builder);
    JSON_TRY(at, add_value(parser, at, depth, branches_of(path)));
    Status status = variant_finish(&parser->builder, NULL, out);
    if (LIKELY(status == STATUS_OK)) return at;
    json_fail_with(&parser->lexer, at, status);
    parser->lexer.is_too_large = status == STATUS_LIMIT;
    return NULL;
}

Status json_parse(JsonParser *parser, Str text, Str *out) {
    JsonLexer *lexer = &parser->lexer;
    char *copy = text_room(&parser->padded, text.len + JSON_PADDING);
    if (!copy) return STATUS_MEMORY;
    bytes_copy(copy, text.ptr, text.len);
    lexer->end = memset(copy + text.len, 0, JSON_PADDING);
    const char *at = json_read_variant(parser, json_skip_spaces(lexer, copy), 0, &(AccessPath){.whole = true}, out);
    if (at && (at = json_skip_spaces(lexer, at)) < lexer->end) at = json_fail(lexer, at, "text after the value");
    return at ? STATUS_OK : lexer->status;
}

Status json_explain(const JsonParser *parser, Status status, Error *error) {
    return status == STATUS_MEMORY ? status : json_lexer_explain(&parser->lexer, parser->padded.ptr, error);
}
