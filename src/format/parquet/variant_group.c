#include "format/parquet/variant_group.h"

#include "base/hash.h"
#include "base/index.h"

/* A bit for each field that a wrapper may have. */
enum { HAS_METADATA = 1, HAS_VALUE = 2, HAS_TYPED = 4 };

static unsigned role_of(Str name) {
    if (str_equal(name, STR("metadata"))) return HAS_METADATA;
    if (str_equal(name, STR("value"))) return HAS_VALUE;
    return str_equal(name, STR("typed_value")) ? HAS_TYPED : 0;
}

bool variant_group_holds_encoding(const SchemaElement *leaf) {
    return leaf->child_count <= 0 && leaf->stored == STORED_BYTES && (role_of(leaf->name) & (HAS_METADATA | HAS_VALUE));
}

/* Counts of children are unchecked, so this may be `end`. */
static const SchemaElement *next_sibling(const SchemaElement *element, const SchemaElement *end) {
    for (int64_t pending = 1; pending && element < end; element++)
        pending += MIN(MAX(element->child_count, 0), end - element) - 1;
    return element;
}

bool variant_group_starts_at(const SchemaElement *group, const SchemaElement *end) {
    if (group->annotation.is_variant) return group->child_count > 0;
    if (group->annotation.logical != LOGICAL_NONE || group->child_count < 2 || group->child_count > 3) return false;
    unsigned seen = 0;
    const SchemaElement *field = group + 1;
    for (int64_t i = 0; i < group->child_count; i++, field = next_sibling(field, end)) {
        unsigned role = field < end ? role_of(field->name) : 0;
        if (!role || (seen & role)) return false;
        seen |= role;
        if (role == HAS_TYPED) continue;
        if (!variant_group_holds_encoding(field) || field->annotation.logical != LOGICAL_NONE ||
            field->repetition == REPETITION_REPEATED)
            return false;
    }
    return (seen & HAS_METADATA) && (seen & HAS_VALUE);
}

/* The walk below stops at the first fault, with STATUS_DONE. */
typedef struct Inspection {
    Arena *scratch;
    const SchemaNode *culprit;
    const char *complaint;
} Inspection;

static Status complain(Inspection *inspection, const SchemaNode *culprit, const char *complaint) {
    inspection->culprit = culprit;
    inspection->complaint = complaint;
    return STATUS_DONE;
}

static bool is_shredded_scalar(const SchemaNode *leaf) {
    const LeafFormat *format = &leaf->format;
    switch (leaf->type->id) {
    case TYPE_NULL:
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_DECIMAL:
    case TYPE_UUID: return true;
    case TYPE_UTINYINT:
    case TYPE_USMALLINT:
    case TYPE_UINTEGER:
    case TYPE_UBIGINT:
    case TYPE_TIME_NS: return false;
    default:
        return format->conversion == CONVERT_NOTHING && format->stored != STORED_FIXED_BYTES &&
               format->order != SORT_UNDEFINED;
    }
}

static Status inspect_wrapper(Inspection *inspection, const SchemaNode *wrapper, bool is_outermost);

static Status inspect_object(Inspection *inspection, const SchemaNode *object) {
    HashIndex keys = {0};
    for (uint32_t i = 0; i < object->type->field_count; i++) {
        const SchemaNode *field = &object->children[i];
        uint64_t hash = hash_bytes(field->name.ptr, field->name.len);
        uint32_t cursor = 0;
        for (uint32_t other; (other = hash_index_next(&keys, hash, &cursor)) != INDEX_NONE;)
            if (str_equal(object->children[other].name, field->name))
                return complain(inspection, field, "is shredded twice");
        TRY(hash_index_add(inspection->scratch, &keys, hash, i));
        TRY(inspect_wrapper(inspection, field, false));
    }
    return STATUS_OK;
}

static Status inspect_typed(Inspection *inspection, const SchemaNode *typed) {
    if (typed->type->id == TYPE_STRUCT) return inspect_object(inspection, typed);
    if (typed->type->id == TYPE_LIST) return inspect_wrapper(inspection, typed->children, false);
    if (typed->type->id != TYPE_MAP && is_shredded_scalar(typed)) return STATUS_OK;
    return complain(inspection, typed, "has a Parquet type that values cannot be shredded as");
}

static Status inspect_wrapper(Inspection *inspection, const SchemaNode *wrapper, bool is_outermost) {
    unsigned seen = 0;
    for (uint32_t i = 0; wrapper->type->id == TYPE_STRUCT && i < wrapper->type->field_count; i++) {
        const SchemaNode *field = &wrapper->children[i];
        unsigned role = role_of(field->name);
        if (!role || (seen & role) || (role == HAS_METADATA && !is_outermost))
            return complain(inspection, field, "does not belong in its group");
        seen |= role;
        if (role == HAS_TYPED)
            TRY(inspect_typed(inspection, field));
        else if (field->type->id != TYPE_BLOB || field->format.stored != STORED_BYTES)
            return complain(inspection, field, "is not binary");
    }
    if (is_outermost && !(seen & HAS_METADATA)) return complain(inspection, wrapper, "has no metadata");
    if (seen & (HAS_VALUE | HAS_TYPED)) return STATUS_OK;
    return complain(inspection, wrapper, "holds neither a value nor a typed_value");
}

Status variant_group_find_fault(const OpenContext *context, const SchemaElement *group, const SchemaNode *variant,
                                const char **out) {
    *out = NULL;
    Inspection inspection = {.scratch = context->scratch};
    bool is_known = !group->annotation.is_variant || group->annotation.variant_version == VARIANT_VERSION;
    Status status = is_known ? inspect_wrapper(&inspection, variant, true)
                             : complain(&inspection, variant, "follows a version of the specification other than 1");
    if (status != STATUS_DONE) return status;
    char path[512];
    schema_write_path(inspection.culprit, path, sizeof path);
    Text text = {.arena = context->arena};
    text_printf(&text, "\"%s\" %s", path, inspection.complaint);
    Str fault;
    TRY(text_finish(&text, &fault));
    *out = fault.ptr;
    return STATUS_OK;
}

Status variant_group_check(const SchemaNode *variant, Error *error) {
    if (!variant->fault) return STATUS_OK;
    Status status = error_set(error, STATUS_CORRUPT, "invalid Variant: %s", variant->fault);
    schema_locate_error(variant, error);
    return status;
}
