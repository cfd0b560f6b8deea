/* format/parquet/variant_group.h: which groups of a schema are Variants, and whether their columns are laid out as
 * VariantShredding.md asks. */
#pragma once

#include "format/parquet/element.h"

/* Whether this element, whose descendants follow it, is annotated VARIANT or has the fields of one and no others. */
bool variant_group_starts_at(const SchemaElement *group, const SchemaElement *end);

/* Whether a leaf within a Variant is a `metadata` or a `value`. */
bool variant_group_holds_encoding(const SchemaElement *leaf);

/* NULL if there is none. */
MUST_USE Status variant_group_find_fault(const OpenContext *context, const SchemaElement *group,
                                         const SchemaNode *variant, const char **out);

/* Fails, naming the column, if the Variant has a fault; so only queries that read it do. Otherwise its type is a
 * wrapper, as variant/shredded.h describes. A `typed_value` may be of type NULL. */
MUST_USE Status variant_group_check(const SchemaNode *variant, Error *error);
