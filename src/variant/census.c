#include "variant/census.h"

#include "base/hash.h"
#include "types/scanner.h"
#include "variant/shredded.h"

static Status find_entry(Census *census, uint32_t parent, TypeId type, Str key, uint32_t *out) {
    uint64_t hash = hash_pair(hash_bytes(key.ptr, key.len), (uint64_t)parent << 32 | type);
    for (uint32_t cursor = 0; (*out = hash_index_next(&census->index, hash, &cursor)) != INDEX_NONE;) {
        const CensusEntry *entry = &census->entries.items[*out];
        if (entry->parent == parent && entry->type == type && entry->key.len == key.len &&
            bytes_equal(entry->key.ptr, key.ptr, key.len))
            return STATUS_OK;
    }
    *out = census->entries.count;
    TRY(str_copy(census->arena, key, &key));
    TRY(LIST_PUSH(census->arena, &census->entries,
                  (CensusEntry){.parent = parent, .type = type, .key = key, .is_shredded = true}));
    return hash_index_add(census->arena, &census->index, hash, *out);
}

/* Moves `*next` past it. */
static Status add_value(Census *census, Arena *scratch, uint32_t parent, Str key, VariantRef *next) {
    TypeId type = variant_ref_type(*next);
    uint32_t index;
    TRY(find_entry(census, parent, type, key, &index));
    CensusEntry *entry = &census->entries.items[index];
    entry->value_count++;
    entry->variant_count += entry->last_variant != census->variant_count;
    entry->last_variant = census->variant_count;
    *next = variant_ref_advance(*next);
    if (type != TYPE_LIST && type != TYPE_STRUCT) return STATUS_OK;
    while (!variant_ref_is_end(*next)) {
        Value name = value_varchar(STR(""));
        if (type == TYPE_STRUCT) {
            TRY(variant_ref_scalar(scratch, *next, &name));
            *next = variant_ref_advance(*next);
        }
        TRY(add_value(census, scratch, index, name.bytes, next));
    }
    *next = variant_ref_advance(*next);
    return STATUS_OK;
}

Status census_add(Census *census, Arena *scratch, Str variant) {
    VariantRef root = variant_root(variant);
    census->variant_count++;
    return add_value(census, scratch, INDEX_NONE, STR(""), &root);
}

/* A decimal that is whole counts as an integer, and a time in nanoseconds as one in microseconds if it can. */
static bool column_holds(const Type *column, TypeId id) {
    VariantKind column_kind, kind;
    switch (id) {
    case TYPE_BIGINT:
    case TYPE_HUGEINT: return type_is_integer(column) || column->id == TYPE_DECIMAL;
    case TYPE_DECIMAL: return column->id == id && column->scale;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return variant_kind_of_type(column, &column_kind) && variant_kind_of_type(type_of(id), &kind) &&
               kind == column_kind;
    default: return column->id == id && id != TYPE_NULL;
    }
}

/* Within a container's `typed_value`; NULL if it has none for that key. */
static const Type *inner_wrapper(const Type *typed, Str key) {
    if (typed->id == TYPE_LIST) return type_element(typed);
    for (uint32_t i = 0; i < typed->field_count; i++)
        if (str_equal(typed->fields[i].name, key)) return typed->fields[i].type;
    return NULL;
}

Status census_mark_shredded(Census *census, const Type *wrapper) {
    const Type **columns; /* each entry's `typed_value` */
    TRY(ARENA_ZEROS(census->arena, census->entries.count, &columns));
    for (uint32_t i = 0; i < census->entries.count; i++) {
        CensusEntry *entry = &census->entries.items[i];
        const Type *own = wrapper;
        if (entry->parent != INDEX_NONE)
            own = columns[entry->parent] ? inner_wrapper(columns[entry->parent], entry->key) : NULL;
        uint32_t typed = own ? wrapper_fields(own).typed : NO_FIELD;
        entry->is_shredded = typed != NO_FIELD && column_holds(own->fields[typed].type, entry->type);
        if (entry->is_shredded) columns[i] = own->fields[typed].type;
    }
    return STATUS_OK;
}

Status census_merge(const Census *from, Census *into) {
    uint32_t *places;
    TRY(ARENA_ARRAY(from->arena, from->entries.count, &places));
    for (uint32_t i = 0; i < from->entries.count; i++) {
        const CensusEntry *entry = &from->entries.items[i];
        TRY(find_entry(into, entry->parent == INDEX_NONE ? INDEX_NONE : places[entry->parent], entry->type, entry->key,
                       &places[i]));
        CensusEntry *total = &into->entries.items[places[i]];
        total->value_count += entry->value_count;
        total->variant_count += entry->variant_count;
        total->is_shredded &= entry->is_shredded;
    }
    into->variant_count += from->variant_count;
    return STATUS_OK;
}

static void write_key(Str key, Text *text) {
    bool is_word = key.len && !char_is_digit(key.ptr[0]), has_apostrophe = false;
    for (size_t i = 0; i < key.len; i++) {
        is_word &= char_is_letter(key.ptr[i]) || char_is_digit(key.ptr[i]) || key.ptr[i] == '_';
        has_apostrophe |= key.ptr[i] == '\'';
    }
    text_add_c(text, is_word ? "." : has_apostrophe ? "[\"" : "['");
    text_add(text, key);
    if (!is_word) text_add_c(text, has_apostrophe ? "\"]" : "']");
}

Status census_paths(const Census *census, Str **out) {
    TRY(ARENA_ARRAY(census->arena, census->entries.count, out));
    for (uint32_t i = 0; i < census->entries.count; i++) {
        const CensusEntry *entry = &census->entries.items[i];
        (*out)[i] = STR("$");
        if (entry->parent == INDEX_NONE) continue;
        Text text = {.arena = census->arena};
        text_add(&text, (*out)[entry->parent]);
        if (census->entries.items[entry->parent].type == TYPE_LIST)
            text_add_c(&text, "[*]");
        else
            write_key(entry->key, &text);
        TRY(text_finish(&text, &(*out)[i]));
    }
    return STATUS_OK;
}
