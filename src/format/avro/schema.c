#include "format/avro/schema.h"

#include "base/byte_set.h"
#include "variant/document.h"

typedef struct SchemaParser {
    Arena *arena;
    Error *error;
    ByteSet names; /* full ones */
    LIST_OF(const AvroType *) named;
} SchemaParser;

static const char *const kind_names[] = {
    [AVRO_NULL] = "null",     [AVRO_BOOLEAN] = "boolean", [AVRO_INT] = "int",       [AVRO_LONG] = "long",
    [AVRO_ENUM] = "enum",     [AVRO_FLOAT] = "float",     [AVRO_DOUBLE] = "double", [AVRO_BYTES] = "bytes",
    [AVRO_STRING] = "string", [AVRO_FIXED] = "fixed",     [AVRO_RECORD] = "record", [AVRO_ARRAY] = "array",
    [AVRO_MAP] = "map"};

static Status fail(const SchemaParser *p, const char *what, Str name) {
    return error_set(p->error, STATUS_CORRUPT, "the Avro schema has %s%.*s", what, STR_ARG(name));
}

static Status qualify(Arena *arena, Str space, Str name, Str *out) {
    Text text = {.arena = arena};
    if (space.len && !strchr(name.ptr, '.')) text_printf(&text, "%.*s.", STR_ARG(space));
    text_add(&text, name);
    return text_finish(&text, out);
}

static const AvroType *find_named(const SchemaParser *p, Str name) {
    uint32_t number = byte_set_find(&p->names, name);
    return number < p->named.count ? p->named.items[number] : NULL;
}

static Status refer(const SchemaParser *p, Str space, Str name, const AvroType **out) {
    Str full;
    TRY(qualify(p->arena, space, name, &full));
    *out = find_named(p, full);
    if (!*out) *out = find_named(p, name);
    return *out ? STATUS_OK : fail(p, "an unknown type, ", name);
}

/* `*space` becomes the namespace of what is defined within. */
static Status define(SchemaParser *p, const Json *json, const AvroType *type, Str *space) {
    Str name = json_text(json_member(json, "name")), own_space = json_text(json_member(json, "namespace"));
    if (!name.ptr) return fail(p, "a type without a name", (Str){0});
    TRY(qualify(p->arena, own_space.ptr ? own_space : *space, name, &name));
    const char *dot = strrchr(name.ptr, '.');
    *space = (Str){name.ptr, dot ? (size_t)(dot - name.ptr) : 0};
    uint32_t number;
    TRY(byte_set_add(p->arena, &p->names, name, &number));
    return number == p->named.count ? LIST_PUSH(p->arena, &p->named, type)
                                    : STATUS_OK; /* The first definition stands. */
}

static Status parse_type(SchemaParser *p, const Json *json, Str space, const AvroType **out);

/* In a record, each of `parts` is a field; otherwise it is a type. */
static Status parse_parts(SchemaParser *p, const Json *parts, uint32_t count, Str space, AvroType *type) {
    AvroField *fields;
    TRY(ARENA_ZEROS(p->arena, count, &fields));
    type->fields = fields;
    type->field_count = count;
    for (uint32_t i = 0; i < count; i++) {
        const Json *part = parts ? &parts[i] : NULL;
        fields[i].name = json_text(json_member(part, "name"));
        fields[i].id = json_integer_or(json_member(part, "field-id"), -1);
        TRY(parse_type(p, type->kind == AVRO_RECORD ? json_member(part, "type") : part, space, &fields[i].type));
    }
    return STATUS_OK;
}

static Status parse_complex(SchemaParser *p, const Json *json, Str space, AvroType *type) {
    if (type->kind == AVRO_ARRAY || type->kind == AVRO_MAP)
        return parse_parts(p, json_member(json, type->kind == AVRO_MAP ? "values" : "items"), 1, space, type);
    if (type->kind != AVRO_RECORD && type->kind != AVRO_FIXED && type->kind != AVRO_ENUM) return STATUS_OK;
    TRY(define(p, json, type, &space));
    if (type->kind == AVRO_RECORD) {
        const Json *fields = json_member(json, "fields");
        return fields ? parse_parts(p, fields->items, fields->count, space, type)
                      : fail(p, "a record without fields", (Str){0});
    }
    int64_t size = type->kind == AVRO_ENUM ? json_count(json_member(json, "symbols"))
                                           : json_integer_or(json_member(json, "size"), -1);
    type->size = (uint32_t)size;
    return size >= 0 && size <= INT32_MAX ? STATUS_OK : fail(p, "a fixed without a size", (Str){0});
}

static Status parse_type(SchemaParser *p, const Json *json, Str space, const AvroType **out) {
    AvroType *type;
    TRY(ARENA_NEW(p->arena, &type));
    *out = type;
    if (json && json->kind == VARIANT_ARRAY) {
        type->kind = AVRO_UNION;
        return parse_parts(p, json->items, json->count, space, type);
    }
    const Json *inner = json_member(json, "type");
    Str name = json_text(inner ? inner : json);
    if (!name.ptr) return inner ? parse_type(p, inner, space, out) : fail(p, "a part without a type", name);
    while (type->kind < AVRO_UNION && !str_equal(name, str_from_c(kind_names[type->kind]))) type->kind++;
    /* A record may be called "map" or "record", and a word by itself can only refer to it. */
    bool is_complex = type->kind == AVRO_ENUM || type->kind >= AVRO_FIXED;
    if (type->kind == AVRO_UNION || (is_complex && !inner)) return refer(p, space, name, out);
    type->logical = json_text(json_member(json, "logicalType"));
    return parse_complex(p, json, space, type);
}

Status avro_schema_parse(Arena *arena, Error *error, Str text, const AvroType **out) {
    const Json *json;
    Status status = json_document(arena, error, text, &json);
    if (status != STATUS_OK) error_prefix(error, "the Avro schema");
    TRY(status);
    return parse_type(&(SchemaParser){.arena = arena, .error = error}, json, (Str){0}, out);
}
