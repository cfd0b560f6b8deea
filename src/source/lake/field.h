/* source/lake/field.h: a lake table's columns. Each part of one has an id, by which it is found in files that were
 * written under other names. */
#pragma once

#include "base/index.h"
#include "types/value.h"

#define NO_FIELD_ID (-1)

typedef struct LakeField LakeField;
struct LakeField {
    int64_t id;
    Str name;
    const Type *type;
    const LakeField *children; /* one for each of the type's fields; so a MAP has one, with the key and the value */
    const Value *fallback;     /* in files that lack it; NULL for NULL */
    bool is_shape;             /* a geometry or a geography: a BLOB whose metrics are not bounds of its bytes */
};

/* Each sets the type and the children of `*out`. They borrow the children, which are complete. A struct's type gets
 * names that differ by more than case. */
MUST_USE Status lake_field_struct(Arena *arena, const LakeField *children, uint32_t count, LakeField *out);
MUST_USE Status lake_field_list(Arena *arena, const LakeField *element, LakeField *out);
MUST_USE Status lake_field_map(Arena *arena, const LakeField key_and_value[2], LakeField *out);

/* At any depth below `parent`; NULL if there is none. */
const LakeField *lake_field_find(const LakeField *parent, int64_t id);

/* The ids that names in a file stand for, with the shape of a LakeField: a MAP has one child, which has two. */
typedef struct NameMapping NameMapping;
struct NameMapping {
    int64_t id;
    const Str *names;
    uint32_t name_count;
    const NameMapping *children;
    uint32_t child_count;
};

/* Of files that were written with these fields' own names. */
MUST_USE Status name_mapping_of(Arena *arena, const LakeField *field, NameMapping *out);
