/* format/parquet/write/shredder.c: one pass over each Variant, beside the tree of its columns.
 *
 * A value goes in a typed column only if it will read back the same. The arrays and objects that go in a `value` column
 * are encoded last, as their keys' numbers depend on the metadata: the whole group shares one if its keys are few, and
 * otherwise a Variant with keys that are not shredded gets its own. */
#include "format/parquet/write/shredder.h"

#include "variant/binary_writer.h"
#include "variant/shredding.h"

#define SHARED_EXTRA_BYTES 4096 /* of keys that are not shredded; some readers copy the metadata for each row */

/* A container that is yet to be encoded. */
typedef struct Residual {
    VariantRef ref;
    const WriteNode *object; /* whose fields are left out, or NULL */
    Stripe *stripe;
    size_t value_index;
    size_t variant_index; /* among those that have been added */
    Str variant;
} Residual;

struct Shredder {
    Arena *arena;
    const WriteNode *node;
    Stripe *stripes;
    BinaryWriter writer;
    KeySet shredded_keys, all_keys; /* the second stops growing once it is too large to share */
    size_t shared_max_bytes;
    LIST_OF(Residual) residuals;
    Str variant; /* the current one */
    size_t variant_count;
};

static Status add_names(KeySet *keys, const WriteNode *node) {
    for (uint32_t i = 0; i < node->child_count; i++) {
        if (node->keys) TRY(key_set_add(keys, node->children[i].name));
        TRY(add_names(keys, &node->children[i]));
    }
    return STATUS_OK;
}

Status shredder_new(Arena *arena, Error *error, const WriteNode *variant, Stripe *stripes, Shredder **out) {
    Shredder *shredder;
    TRY(ARENA_NEW(arena, &shredder));
    *shredder = (Shredder){.arena = arena,
                           .node = variant,
                           .stripes = stripes,
                           .writer = binary_writer(arena, error),
                           .shredded_keys.arena = arena,
                           .all_keys.arena = arena};
    TRY(add_names(&shredder->shredded_keys, variant));
    TRY(add_names(&shredder->all_keys, variant));
    shredder->shared_max_bytes = shredder->all_keys.text_bytes + SHARED_EXTRA_BYTES;
    *out = shredder;
    return STATUS_OK;
}

ALWAYS_INLINE Stripe *stripe_of(const Shredder *shredder, const WriteNode *node) {
    return &shredder->stripes[node->first_leaf - shredder->node->first_leaf];
}

ALWAYS_INLINE void add_nulls(const Shredder *shredder, const WriteNode *node, Level repetition, Level definition) {
    Stripe *stripes = stripe_of(shredder, node);
    for (uint32_t i = 0, count = node->leaf_count; i < count; i++)
        stripe_add_position(&stripes[i], repetition, definition);
}

void shredder_add_absent(Shredder *shredder, Level repetition, Level definition) {
    add_nulls(shredder, shredder->node, repetition, definition);
}

ALWAYS_INLINE void add_bytes(Stripe *stripe, Level repetition, Str bytes) {
    stripe_add_position(stripe, repetition, stripe->leaf->definition);
    stripe_add_value(stripe, &bytes, sizeof bytes);
}

static bool can_share(const Shredder *shredder) { return shredder->all_keys.text_bytes <= shredder->shared_max_bytes; }

/* Note the keys within a value that is not shredded, and pass it. */
static Status pass_value(Shredder *shredder, VariantRef *ref) {
    if (can_share(shredder)) return key_set_add_within(&shredder->all_keys, ref);
    *ref = variant_ref_after(*ref);
    return STATUS_OK;
}

static Status add_residual(Shredder *shredder, Stripe *stripe, Level repetition, VariantRef ref,
                           const WriteNode *object) {
    Residual residual = {ref, object, stripe, stripe_value_count(stripe), shredder->variant_count, shredder->variant};
    add_bytes(stripe, repetition, (Str){0});
    return LIST_PUSH(shredder->arena, &shredder->residuals, residual);
}

/* Each of these passes the value at `*ref`. */
static Status add_value(Shredder *shredder, const WriteNode *value, Level repetition, VariantRef *ref);

/* Of a key in an object, and a string as a Variant. The ends of both are their only zeros. */
ALWAYS_INLINE int compare_keys(const uint8_t *key, Str wanted) {
    for (size_t i = 1; i < wanted.len; i++)
        if (key[i] != (uint8_t)wanted.ptr[i]) return key[i] - (uint8_t)wanted.ptr[i];
    return 0;
}

static Status add_object(Shredder *shredder, const WriteNode *value, Level repetition, VariantRef *ref) {
    const WriteNode *object = value + 1;
    VariantRef at = variant_ref_advance(*ref);
    bool has_rest = false;
    uint32_t field = 0;
    while (!variant_ref_is_end(at)) {
        int order = field < object->child_count ? compare_keys(at.at, object->keys[field]) : -1;
        if (order > 0) {
            add_nulls(shredder, &object->children[field++], repetition, object->definition);
        } else if (order == 0) {
            at.at += object->keys[field].len;
            TRY(add_value(shredder, object->children[field++].children, repetition, &at));
        } else {
            has_rest = true;
            if (can_share(shredder)) TRY(key_set_add_ref(&shredder->all_keys, at));
            at = variant_ref_advance(at);
            TRY(pass_value(shredder, &at));
        }
    }
    for (; field < object->child_count; field++)
        add_nulls(shredder, &object->children[field], repetition, object->definition);
    if (has_rest)
        TRY(add_residual(shredder, stripe_of(shredder, value), repetition, *ref, object));
    else
        stripe_add_position(stripe_of(shredder, value), repetition, value->parent->definition);
    *ref = variant_ref_advance(at);
    return STATUS_OK;
}

static Status add_array(Shredder *shredder, const WriteNode *value, Level repetition, VariantRef *ref) {
    const WriteNode *list = value + 1, *element = list->children->children;
    stripe_add_position(stripe_of(shredder, value), repetition, value->parent->definition);
    *ref = variant_ref_advance(*ref);
    if (variant_ref_is_end(*ref)) add_nulls(shredder, list, repetition, list->definition);
    for (; !variant_ref_is_end(*ref); repetition = element->repetition)
        TRY(add_value(shredder, element->children, repetition, ref));
    *ref = variant_ref_advance(*ref);
    return STATUS_OK;
}

ALWAYS_INLINE Status add_typed(Shredder *shredder, Stripe *stripe, Level repetition, const Value *scalar) {
    stripe_add_position(stripe, repetition, stripe->leaf->definition);
    switch (stripe->leaf->stored) {
    case STORED_BYTES: stripe_add_value(stripe, &scalar->bytes, sizeof(Str)); break;
    case STORED_FIXED_BYTES: return stripe_add_wide(stripe, shredder->arena, scalar->integer);
    case STORED_DOUBLE: stripe_add_value(stripe, &scalar->real, sizeof(double)); break;
    case STORED_FLOAT: stripe_add_value(stripe, &(float){(float)scalar->real}, sizeof(float)); break;
    case STORED_INT64: stripe_add_value(stripe, &(int64_t){(int64_t)scalar->integer}, sizeof(int64_t)); break;
    default: stripe_add_value(stripe, &(int32_t){(int32_t)scalar->integer}, sizeof(int32_t)); break;
    }
    return STATUS_OK;
}

/* `value` is a `value` column. Its `typed_value`, if it has one, is the next child of their group. */
static Status add_value(Shredder *shredder, const WriteNode *value, Level repetition, VariantRef *ref) {
    const WriteNode *group = value->parent,
                    *typed = value + 1 < group->children + group->child_count ? value + 1 : NULL;
    Stripe *stripe = stripe_of(shredder, value);
    VariantKind kind = variant_ref_kind(*ref);
    if (kind == VARIANT_OBJECT || kind == VARIANT_ARRAY) {
        if (typed && kind == VARIANT_OBJECT && typed->keys) return add_object(shredder, value, repetition, ref);
        if (typed && kind == VARIANT_ARRAY && typed->shape == SHAPE_LIST)
            return add_array(shredder, value, repetition, ref);
        TRY(add_residual(shredder, stripe, repetition, *ref, NULL));
        TRY(pass_value(shredder, ref));
    } else {
        Value scalar;
        TRY(variant_ref_scalar(shredder->arena, *ref, &scalar));
        *ref = variant_ref_advance(*ref);
        if (typed && typed->shape == SHAPE_LEAF && shredding_convert(&scalar, typed->type)) {
            stripe_add_position(stripe, repetition, group->definition);
            return add_typed(shredder, stripe + 1, repetition, &scalar);
        }
        Str encoded;
        TRY(binary_write_scalar(&shredder->writer, &scalar, &encoded));
        add_bytes(stripe, repetition, encoded);
    }
    if (typed) add_nulls(shredder, typed, repetition, group->definition);
    return STATUS_OK;
}

Status shredder_add(Shredder *shredder, Level repetition, Str variant) {
    VariantRef ref = variant_root(variant);
    shredder->variant = variant;
    add_bytes(shredder->stripes, repetition, (Str){0});
    TRY(add_value(shredder, &shredder->node->children[1], repetition, &ref));
    shredder->variant_count++;
    return STATUS_OK;
}

Status shredder_finish(Shredder *shredder) {
    bool is_shared = can_share(shredder);
    KeySet *keys = is_shared ? &shredder->all_keys : &shredder->shredded_keys;
    Str *metadata = (Str *)shredder->stripes->values.block.data, usual;
    TRY(key_set_finish(keys, &usual));
    for (size_t i = 0; i < shredder->variant_count; i++) metadata[i] = usual;
    const Residual *residuals = shredder->residuals.items;
    for (uint32_t i = 0; i < shredder->residuals.count; i++) {
        const Residual *residual = &residuals[i];
        if (!is_shared && (!i || residual->variant_index != residuals[i - 1].variant_index)) {
            VariantRef root = variant_root(residual->variant);
            key_set_clear(keys);
            TRY(key_set_add_within(keys, &root));
            TRY(key_set_finish(keys, &metadata[residual->variant_index]));
        }
        const WriteNode *object = residual->object;
        TRY(binary_write_container(&shredder->writer, keys, residual->ref, object ? object->keys : NULL,
                                   object ? object->child_count : 0,
                                   (Str *)residual->stripe->values.block.data + residual->value_index));
    }
    return STATUS_OK;
}
