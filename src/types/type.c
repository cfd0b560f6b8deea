#include "types/type.h"

static const struct {
    Type type;
    const char *name;
} kinds[] = {
    [TYPE_NULL] = {{.id = TYPE_NULL, .physical = PHYSICAL_I32}, "NULL"},
    [TYPE_BOOLEAN] = {{.id = TYPE_BOOLEAN, .physical = PHYSICAL_U8}, "BOOLEAN"},
    [TYPE_TINYINT] = {{.id = TYPE_TINYINT, .physical = PHYSICAL_I8}, "TINYINT"},
    [TYPE_SMALLINT] = {{.id = TYPE_SMALLINT, .physical = PHYSICAL_I16}, "SMALLINT"},
    [TYPE_INTEGER] = {{.id = TYPE_INTEGER, .physical = PHYSICAL_I32}, "INTEGER"},
    [TYPE_BIGINT] = {{.id = TYPE_BIGINT, .physical = PHYSICAL_I64}, "BIGINT"},
    [TYPE_HUGEINT] = {{.id = TYPE_HUGEINT, .physical = PHYSICAL_I128}, "HUGEINT"},
    [TYPE_UTINYINT] = {{.id = TYPE_UTINYINT, .physical = PHYSICAL_U8}, "UTINYINT"},
    [TYPE_USMALLINT] = {{.id = TYPE_USMALLINT, .physical = PHYSICAL_U16}, "USMALLINT"},
    [TYPE_UINTEGER] = {{.id = TYPE_UINTEGER, .physical = PHYSICAL_U32}, "UINTEGER"},
    [TYPE_UBIGINT] = {{.id = TYPE_UBIGINT, .physical = PHYSICAL_U64}, "UBIGINT"},
    [TYPE_FLOAT] = {{.id = TYPE_FLOAT, .physical = PHYSICAL_F32}, "FLOAT"},
    [TYPE_DOUBLE] = {{.id = TYPE_DOUBLE, .physical = PHYSICAL_F64}, "DOUBLE"},
    [TYPE_VARCHAR] = {{.id = TYPE_VARCHAR, .physical = PHYSICAL_STRING}, "VARCHAR"},
    [TYPE_BLOB] = {{.id = TYPE_BLOB, .physical = PHYSICAL_STRING}, "BLOB"},
    [TYPE_UUID] = {{.id = TYPE_UUID, .physical = PHYSICAL_I128}, "UUID"},
    [TYPE_DATE] = {{.id = TYPE_DATE, .physical = PHYSICAL_I32}, "DATE"},
    [TYPE_TIME] = {{.id = TYPE_TIME, .physical = PHYSICAL_I64}, "TIME"},
    [TYPE_TIME_NS] = {{.id = TYPE_TIME_NS, .physical = PHYSICAL_I64}, "TIME_NS"},
    [TYPE_TIMESTAMP] = {{.id = TYPE_TIMESTAMP, .physical = PHYSICAL_I64}, "TIMESTAMP"},
    [TYPE_TIMESTAMP_NS] = {{.id = TYPE_TIMESTAMP_NS, .physical = PHYSICAL_I64}, "TIMESTAMP_NS"},
    [TYPE_TIMESTAMPTZ] = {{.id = TYPE_TIMESTAMPTZ, .physical = PHYSICAL_I64}, "TIMESTAMP WITH TIME ZONE"},
    [TYPE_TIMESTAMPTZ_NS] = {{.id = TYPE_TIMESTAMPTZ_NS, .physical = PHYSICAL_I64}, "TIMESTAMPTZ_NS"},
    [TYPE_INTERVAL] = {{.id = TYPE_INTERVAL, .physical = PHYSICAL_INTERVAL}, "INTERVAL"},
    [TYPE_VARIANT] = {{.id = TYPE_VARIANT, .physical = PHYSICAL_STRING}, "VARIANT"},
};

const Type *type_of(TypeId id) {
    assert(id < COUNT_OF(kinds) && kinds[id].name);
    return &kinds[id].type;
}

Status type_decimal(Arena *arena, uint32_t precision, uint32_t scale, const Type **out) {
    assert(precision >= 1 && precision <= DECIMAL_MAX_DIGITS && scale <= precision);
    Type type = {.id = TYPE_DECIMAL,
                 .physical = precision <= DECIMAL_I64_DIGITS ? PHYSICAL_I64 : PHYSICAL_I128,
                 .precision = (uint8_t)precision,
                 .scale = (uint8_t)scale};
    return ARENA_COPY(arena, &type, 1, out);
}

static Status new_nested(Arena *arena, TypeId id, const Field *fields, uint32_t count, const Type **out) {
    Type type = {.id = id, .physical = id == TYPE_STRUCT ? PHYSICAL_STRUCT : PHYSICAL_LIST, .field_count = count};
    TRY(ARENA_COPY(arena, fields, count, &type.fields));
    for (uint32_t i = 0; i < count; i++) type.depth = MAX(type.depth, fields[i].type->depth);
    type.depth++;
    return ARENA_COPY(arena, &type, 1, out);
}

Status type_list(Arena *arena, const Type *element, const Type **out) {
    return new_nested(arena, TYPE_LIST, &(Field){.type = element}, 1, out);
}

Status type_map(Arena *arena, const Type *key, const Type *value, const Type **out) {
    Field entry = {0}, parts[] = {{STR("key"), key}, {STR("value"), value}};
    TRY(type_struct(arena, parts, 2, &entry.type));
    return new_nested(arena, TYPE_MAP, &entry, 1, out);
}

Status type_struct(Arena *arena, const Field *fields, uint32_t count, const Type **out) {
    return new_nested(arena, TYPE_STRUCT, fields, count, out);
}

bool type_equal(const Type *a, const Type *b) {
    if (a == b) return true;
    if (a->id != b->id || a->precision != b->precision || a->scale != b->scale || a->field_count != b->field_count)
        return false;
    for (uint32_t i = 0; i < a->field_count; i++)
        if (!str_equal(a->fields[i].name, b->fields[i].name) || !type_equal(a->fields[i].type, b->fields[i].type))
            return false;
    return true;
}

bool type_contains(const Type *type, TypeId id) {
    for (uint32_t i = 0; i < type->field_count; i++)
        if (type_contains(type->fields[i].type, id)) return true;
    return type->id == id;
}

static void write_field_name(Str name, Text *text) {
    bool plain = !(name.ptr[0] >= '0' && name.ptr[0] <= '9');
    for (size_t i = 0; i < name.len; i++) {
        char c = ascii_lower(name.ptr[i]);
        plain &= (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
    }
    if (!plain) text_add_char(text, '"');
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == '"') text_add_char(text, '"');
        text_add_char(text, name.ptr[i]);
    }
    text_add_c(text, plain ? " " : "\" ");
}

static void write_fields(const char *keyword, const Type *type, bool with_names, Text *text) {
    text_printf(text, "%s(", keyword);
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (i) text_add_c(text, ", ");
        if (with_names && type->fields[i].name.len) write_field_name(type->fields[i].name, text);
        type_write(type->fields[i].type, text);
    }
    text_add_char(text, ')');
}

void type_write(const Type *type, Text *text) {
    switch (type->id) {
    case TYPE_DECIMAL: text_printf(text, "DECIMAL(%d,%d)", type->precision, type->scale); break;
    case TYPE_STRUCT: write_fields("STRUCT", type, true, text); break;
    case TYPE_MAP: write_fields("MAP", type_element(type), false, text); break;
    case TYPE_LIST:
        type_write(type_element(type), text);
        text_add_c(text, "[]");
        break;
    default: text_add_c(text, kinds[type->id].name); break;
    }
}

const char *type_name(Arena *arena, const Type *type) {
    Text text = {.arena = arena};
    Str name;
    type_write(type, &text);
    return text_finish(&text, &name) == STATUS_OK ? name.ptr : "?";
}
