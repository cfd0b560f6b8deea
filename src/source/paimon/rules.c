#include "source/paimon/rules.h"

#define FIELD_PREFIX "fields."
#define GROUP_SUFFIX ".sequence-group"

/* Options that must be empty, or have one of some values. A name that starts with a dot ends a field's option. */
static const struct {
    const char *name;
    const char *harmless[4];
} restricted[] = {
    {"type", {"table", "materialized-table"}},
    {"branch", {"main"}},
    {"merge-engine", {"deduplicate", "first-row", "partial-update"}},
    {"sequence.field.sort-order", {"ascending", "descending"}},
    {"sequence.snapshot-ordering", {"false"}},
    {"data-evolution.enabled", {"false"}},
    {"chain-table.enabled", {"false"}},
    {"postpone.merge-on-read", {"false"}},
    {"query-auth.enabled", {"false"}},
    {"blob-field", {0}},
    {"blob-descriptor-field", {0}},
    {"blob.stored-descriptor-fields", {0}},
    {"blob-view-field", {0}},
    {"vector.file.format", {0}},
    {"batch-scan-mode", {"none"}},
    {"scan.mode", {"default", "latest", "latest-full", "full"}},
    {"log.scan", {"default", "latest", "latest-full", "full"}},
    {"log.scan.timestamp-millis", {0}},
    {"scan.bucket", {0}},
    {"scan.fallback-branch", {0}},
    {"scan.fallback-snapshot-branch", {0}},
    {"scan.fallback-delta-branch", {0}},
    {"scan.primary-branch", {0}},
    {"scan.snapshot-id", {0}},
    {"scan.tag-name", {0}},
    {"scan.version", {0}},
    {"scan.timestamp", {0}},
    {"scan.timestamp-millis", {0}},
    {"scan.watermark", {0}},
    {"scan.creation-time-millis", {0}},
    {"scan.file-creation-time-millis", {0}},
    {"incremental-between", {0}},
    {"incremental-between-timestamp", {0}},
    {"incremental-to-auto-tag", {0}},
    {".aggregate-function", {0}},
    {".default-aggregate-function", {0}},
    {".default-value", {0}}, /* Older readers put it in place of NULLs, and newer ones ignore it. */
    {".map.storage-layout", {"default"}},
};

static bool is_field_option(Str key, Str suffix) {
    Str prefix = STR(FIELD_PREFIX);
    return key.len >= prefix.len + suffix.len - 1 && !memcmp(key.ptr, prefix.ptr, prefix.len) &&
           !memcmp(key.ptr + key.len - suffix.len, suffix.ptr, suffix.len);
}

static Status refuse(Error *error, Str key, Str value) {
    return error_set(error, STATUS_UNSUPPORTED, "the option '%.*s' = '%.*s' is not supported", STR_ARG(key),
                     STR_ARG(value));
}

static Status check_option(Error *error, Str key, Str value) {
    for (size_t i = 0; value.len && i < COUNT_OF(restricted); i++) {
        Str name = str_from_c(restricted[i].name);
        if (!(*name.ptr == '.' ? is_field_option(key, name) : str_equal(key, name))) continue;
        for (size_t j = 0; j < COUNT_OF(restricted[i].harmless) && restricted[i].harmless[j]; j++)
            if (str_equal_nocase(value, str_from_c(restricted[i].harmless[j]))) return STATUS_OK;
        return refuse(error, key, value);
    }
    return STATUS_OK;
}

static Status parse_columns(Arena *arena, Error *error, const PaimonSchema *schema, const char *option, Str names,
                            PaimonColumns *out) {
    Str missing;
    TRY(paimon_columns_parse(arena, schema, names, out, &missing));
    if (!missing.ptr) return STATUS_OK;
    return error_set(error, STATUS_CORRUPT, "the option '%s' names \"%.*s\", which is not a column", option,
                     STR_ARG(missing));
}

static Status parse_order(Arena *arena, Error *error, const PaimonSchema *schema, const char *option, Str names,
                          PaimonColumns *out) {
    TRY(parse_columns(arena, error, schema, option, names, out));
    for (uint32_t i = 0; i < out->count; i++) {
        const Type *type = schema->row.children[out->items[i]].type;
        if (type_is_nested(type) || type->id == TYPE_VARIANT)
            return error_set(error, STATUS_UNSUPPORTED, "the option '%s' is not supported for a column of type %s",
                             option, type_name(arena, type));
    }
    return STATUS_OK;
}

static Status parse_groups(Arena *arena, Error *error, const PaimonSchema *schema, PaimonRules *rules) {
    const char *removal = "partial-update.remove-record-on-sequence-group";
    PaimonColumns removing = {0};
    TRY(parse_columns(arena, error, schema, removal, paimon_option(schema, removal), &removing));
    for (uint32_t i = 0; i < json_count(schema->options); i++) {
        const Json *option = &schema->options->items[i];
        size_t affixes = strlen(FIELD_PREFIX GROUP_SUFFIX);
        if (option->key.len <= affixes || !is_field_option(option->key, STR(GROUP_SUFFIX))) continue;
        Str order = {option->key.ptr + strlen(FIELD_PREFIX), option->key.len - affixes};
        SequenceGroup group = {0};
        TRY(parse_order(arena, error, schema, option->key.ptr, order, &group.order));
        TRY(parse_columns(arena, error, schema, option->key.ptr, json_text(option), &group.guarded));
        for (uint32_t j = 0; j < removing.count; j++)
            group.delete_removes_row |=
                paimon_columns_find(schema, group.order, schema->row.children[removing.items[j]].id) != INDEX_NONE;
        TRY(LIST_PUSH(arena, &rules->groups, group));
    }
    return STATUS_OK;
}

static bool ignores_retractions(const PaimonSchema *schema) {
    static const char *const names[] = {"ignore-delete", "first-row.ignore-delete", "deduplicate.ignore-delete",
                                        "partial-update.ignore-delete"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (paimon_option(schema, names[i]).ptr) return paimon_option_is(schema, names[i], "true");
    return false;
}

static Status parse_rules(Arena *arena, Error *error, const PaimonSchema *schema, PaimonRules *rules) {
    for (uint32_t i = 0; i < json_count(schema->options); i++)
        TRY(check_option(error, schema->options->items[i].key, json_text(&schema->options->items[i])));
    *rules = (PaimonRules){.has_vectors = paimon_option_is(schema, "deletion-vectors.enabled", "true")};
    if (!schema->key.count) return STATUS_OK;
    if (paimon_option_is(schema, "merge-engine", "first-row")) rules->engine = ENGINE_FIRST_ROW;
    if (paimon_option_is(schema, "merge-engine", "partial-update")) rules->engine = ENGINE_PARTIAL_UPDATE;
    rules->sequence_descends = paimon_option_is(schema, "sequence.field.sort-order", "descending");
    rules->ignores_retractions = ignores_retractions(schema);
    rules->delete_removes_row = paimon_option_is(schema, "partial-update.remove-record-on-delete", "true");
    rules->hides_level_0 = rules->has_vectors ? !paimon_option_is(schema, "deletion-vectors.merge-on-read", "true")
                                              : rules->engine == ENGINE_FIRST_ROW;
    /* Such files are not sorted by their keys, which matters only if they are merged. */
    if (!rules->hides_level_0 && paimon_option_is(schema, "pk-clustering-override", "true"))
        return refuse(error, STR("pk-clustering-override"), STR("true"));
    TRY(parse_order(arena, error, schema, "sequence.field", paimon_option(schema, "sequence.field"), &rules->sequence));
    return rules->engine == ENGINE_PARTIAL_UPDATE ? parse_groups(arena, error, schema, rules) : STATUS_OK;
}

Status paimon_rules_of(Arena *arena, Error *error, const PaimonSchema *schema, PaimonRules *out) {
    Status status = parse_rules(arena, error, schema, out);
    if (status != STATUS_OK) error_prefix(error, "'%s'", schema->path.ptr);
    return status;
}
