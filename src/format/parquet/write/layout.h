/* format/parquet/write/layout.h: the tree of groups and leaves that a file stores its columns as. */
#pragma once

#include "format/parquet/element.h"
#include "format/parquet/write/settings.h"

typedef enum NodeShape {
    SHAPE_LEAF,
    SHAPE_GROUP,
    SHAPE_LIST,    /* holds a repeated group, which holds the element */
    SHAPE_MAP,     /* holds a repeated group, which holds the key and the value */
    SHAPE_VARIANT, /* holds `metadata`, `value` and perhaps `typed_value` */
} NodeShape;

typedef struct WriteNode WriteNode;
struct WriteNode {
    Str name;
    NodeShape shape;
    Repetition repeats;
    Level repetition, definition; /* the levels of a value that is there */
    const WriteNode *parent;
    WriteNode *children;
    uint32_t child_count;
    uint32_t depth;
    uint32_t first_leaf, leaf_count;
    const Type *type; /* of a leaf, as are the next two */
    Stored stored;
    uint32_t fixed_bytes; /* of STORED_FIXED_BYTES */
    const Str *keys;      /* of a shredded object: its children's names, which ascend, as Variants */
};

typedef struct Layout {
    WriteNode root;
    LIST_OF(const WriteNode *) leaves;
    uint32_t node_count;
} Layout;

/* Refuse the columns and shreddings that cannot be written. */
MUST_USE Status layout_check(Arena *arena, Error *error, const WriteSchema *schema, const WriteSettings *settings);

/* Variants are shredded to suit the sample. `out` must not move afterwards. */
MUST_USE Status layout_build(Arena *arena, Error *error, const WriteSchema *schema, const WriteSettings *settings,
                             const RowGroupRows *sample, Layout *out);
