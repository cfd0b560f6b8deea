#include "source/iceberg/schema.h"

#include <stdlib.h>

#include "source/iceberg/values.h"

/* Whatever its parameters. */
static bool is_type(Str name, const char *word) {
    return str_equal_nocase((Str){name.ptr, strcspn(name.ptr, "[( ")}, str_from_c(word));
}

/* Shapes are the bytes of their well-known binary form. */
static Status read_primitive(Arena *arena, Error *error, Str name, LakeField *out) {
    static const struct {
        const char *name;
        TypeId id;
    } types[] = {{"unknown", TYPE_NULL},
                 {"boolean", TYPE_BOOLEAN},
                 {"int", TYPE_INTEGER},
                 {"long", TYPE_BIGINT},
                 {"float", TYPE_FLOAT},
                 {"double", TYPE_DOUBLE},
                 {"date", TYPE_DATE},
                 {"time", TYPE_TIME},
                 {"timestamp", TYPE_TIMESTAMP},
                 {"timestamptz", TYPE_TIMESTAMPTZ},
                 {"timestamp_ns", TYPE_TIMESTAMP_NS},
                 {"timestamptz_ns", TYPE_TIMESTAMPTZ_NS},
                 {"string", TYPE_VARCHAR},
                 {"uuid", TYPE_UUID},
                 {"binary", TYPE_BLOB},
                 {"fixed", TYPE_BLOB},
                 {"geometry", TYPE_BLOB},
                 {"geography", TYPE_BLOB},
                 {"variant", TYPE_VARIANT}};
    out->is_shape = is_type(name, "geometry") || is_type(name, "geography");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        out->type = type_of(types[i].id);
        if (is_type(name, types[i].name)) return STATUS_OK;
    }
    if (is_type(name, "decimal") && strchr(name.ptr, '(') && strchr(name.ptr, ',')) {
        long precision = strtol(strchr(name.ptr, '(') + 1, NULL, 10),
             scale = strtol(strchr(name.ptr, ',') + 1, NULL, 10);
        if (precision >= 1 && precision <= DECIMAL_MAX_DIGITS && scale >= 0 && scale <= precision)
            return type_decimal(arena, (uint32_t)precision, (uint32_t)scale, &out->type);
    }
    return error_set(error, STATUS_UNSUPPORTED, "the type %s is not supported", name.ptr);
}

static Status read_type(Arena *arena, Error *error, const Json *json, LakeField *out);

static Status read_part(Arena *arena, Error *error, const Json *json, const char *id_key, const char *type_key,
                        LakeField *out) {
    if (!json_integer(json_member(json, id_key), &out->id) || out->id < 0)
        return error_set(error, STATUS_CORRUPT, "\"%s\" is missing", id_key);
    return read_type(arena, error, json_member(json, type_key), out);
}

static Status read_member(Arena *arena, Error *error, const Json *json, LakeField *out) {
    const Json *initial = json_member(json, "initial-default");
    TRY(read_part(arena, error, json, "id", "type", out));
    if (!initial) return STATUS_OK;
    Value value;
    Status status = iceberg_value_from_json(arena, error, out, initial, &value);
    if (status != STATUS_VALUE) return status == STATUS_OK ? ARENA_COPY(arena, &value, 1, &out->fallback) : status;
    error_prefix(error, "initial-default");
    return error->status = STATUS_CORRUPT;
}

static Status read_struct(Arena *arena, Error *error, const Json *fields, LakeField *out) {
    LakeField *children;
    TRY(ARENA_ZEROS(arena, json_count(fields), &children));
    for (uint32_t i = 0; i < json_count(fields); i++) {
        children[i].name = json_text(json_member(&fields->items[i], "name"));
        Status status = read_member(arena, error, &fields->items[i], &children[i]);
        if (status != STATUS_OK) error_prefix(error, "field \"%.*s\"", STR_ARG(children[i].name));
        TRY(status);
    }
    if (!json_count(fields)) out->type = type_of(TYPE_NULL);
    return json_count(fields) ? lake_field_struct(arena, children, json_count(fields), out) : STATUS_OK;
}

static Status read_type(Arena *arena, Error *error, const Json *json, LakeField *out) {
    if (json_text(json).ptr) return read_primitive(arena, error, json_text(json), out);
    Str kind = json_text(json_member(json, "type"));
    if (str_equal(kind, STR("struct"))) return read_struct(arena, error, json_member(json, "fields"), out);
    LakeField *parts;
    TRY(ARENA_ZEROS(arena, 2, &parts));
    if (str_equal(kind, STR("list"))) {
        TRY(read_part(arena, error, json, "element-id", "element", parts));
        return lake_field_list(arena, parts, out);
    }
    if (!str_equal(kind, STR("map"))) return error_set(error, STATUS_CORRUPT, "its type is missing");
    TRY(read_part(arena, error, json, "key-id", "key", &parts[0]));
    TRY(read_part(arena, error, json, "value-id", "value", &parts[1]));
    return lake_field_map(arena, parts, out);
}

Status iceberg_schema_read(Arena *arena, Error *error, const Json *schema, LakeField *out) {
    *out = (LakeField){.id = NO_FIELD_ID};
    return read_struct(arena, error, json_member(schema, "fields"), out);
}

/* Name mappings */

static bool is_called(const NameMapping *mapping, Str name) {
    for (uint32_t i = 0; i < mapping->name_count; i++)
        if (str_equal(mapping->names[i], name)) return true;
    return false;
}

/* Only the schema tells a map from a struct of a key and a value, so these two get the shape of either: the entry
 * comes first, and has no id by which a struct's field could find it. */
static Status add_entry(Arena *arena, NameMapping *children, NameMapping *parent) {
    if (parent->child_count != 2) return STATUS_OK;
    uint32_t key = is_called(&children[2], STR("key")) ? 2 : 1;
    if (!is_called(&children[key], STR("key")) || !is_called(&children[3 - key], STR("value"))) return STATUS_OK;
    children[0] = (NameMapping){.id = NO_FIELD_ID, .child_count = 2};
    parent->children = children;
    parent->child_count++;
    return ARENA_COPY(arena, ((NameMapping[]){children[key], children[3 - key]}), 2, &children[0].children);
}

static Status read_mappings(Arena *arena, const Json *fields, NameMapping *parent) {
    NameMapping *children;
    TRY(ARENA_ZEROS(arena, json_count(fields) + 1, &children));
    parent->children = children + 1;
    parent->child_count = json_count(fields);
    for (uint32_t i = 0; i < json_count(fields); i++) {
        const Json *field = &fields->items[i], *names = json_member(field, "names");
        Str *texts;
        TRY(ARENA_ARRAY(arena, json_count(names), &texts));
        for (uint32_t j = 0; j < json_count(names); j++) texts[j] = json_text(&names->items[j]);
        children[i + 1] = (NameMapping){json_integer_or(json_member(field, "field-id"), NO_FIELD_ID), texts,
                                        .name_count = json_count(names)};
        TRY(read_mappings(arena, json_member(field, "fields"), &children[i + 1]));
    }
    return add_entry(arena, children, parent);
}

Status iceberg_name_mapping_read(Arena *arena, Error *error, Str text, const NameMapping **out) {
    const Json *json;
    NameMapping row = {.id = NO_FIELD_ID};
    Status status = json_document(arena, error, text, &json);
    if (status != STATUS_OK) error_prefix(error, "the name mapping");
    TRY(status);
    TRY(read_mappings(arena, json, &row));
    return ARENA_COPY(arena, &row, 1, out);
}
