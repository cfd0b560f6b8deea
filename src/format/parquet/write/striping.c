/* format/parquet/write/striping.c: levels are worked out a batch at a time, from the column down to its leaves.
 *
 * Each node refines its parent's positions: one that is not NULL raises the definition level, and a list turns a
 * position into one for each element. */
#include "format/parquet/write/striping.h"

#include "format/parquet/write/shredder.h"

/* The positions whose definition level is at least `exists_at` are, in order, a vector's rows from `first_row` on. */
typedef struct Positions {
    size_t count;
    const Level *repetitions; /* NULL if all are 0 */
    const Level *definitions; /* NULL if all are `usual`, and then each is a row */
    Level usual, exists_at;
    uint32_t first_row, row_count;
} Positions;

typedef struct Striper {
    Arena *arena, *scratch; /* for the column, and for one batch */
    Error *error;
    const WriteNode *column;
    Stripe *stripes;
    Shredder **shredders; /* at each Variant's first leaf */
} Striper;

static Level definition_at(const Positions *at, size_t i) { return at->definitions ? at->definitions[i] : at->usual; }
static Level repetition_at(const Positions *at, size_t i) { return at->repetitions ? at->repetitions[i] : 0; }

static Status mark_present(Striper *striper, const WriteNode *node, const Vector *vector, Positions *at) {
    if (vector->type->id == TYPE_NULL || !at->row_count) return STATUS_OK;
    const uint8_t *valid = vector->valid ? vector->valid + at->first_row : NULL;
    if (valid && !memchr(valid, 0, at->row_count)) valid = NULL;
    if (node->repeats == REPETITION_REQUIRED)
        return valid ? error_set(striper->error, STATUS_VALUE, "Parquet cannot store a map's key that is NULL")
                     : STATUS_OK;
    if (!valid && !at->definitions) {
        at->usual++;
        return STATUS_OK;
    }
    Level *restrict raised, usual = at->usual, exists_at = at->exists_at;
    const Level *before = at->definitions;
    size_t count = at->count;
    TRY(ARENA_ARRAY(striper->scratch, count, &raised));
    if (!before)
        for (size_t i = 0; i < count; i++) raised[i] = (Level)(usual + valid[i]);
    else if (!valid)
        for (size_t i = 0; i < count; i++) raised[i] = (Level)(before[i] + (before[i] >= exists_at));
    else
        for (size_t i = 0; i < count; i++) raised[i] = (Level)(before[i] + (before[i] >= exists_at ? *valid++ : 0));
    at->definitions = raised;
    return STATUS_OK;
}

static Status enter_list(Striper *striper, const WriteNode *repeated, const Vector *list, Positions *at) {
    const ListEntry *entry = (const ListEntry *)list->data + at->first_row;
    Positions inside = {.exists_at = repeated->definition};
    for (uint32_t i = at->row_count; i--;) {
        inside.row_count += entry[i].length;
        if (entry[i].length) inside.first_row = entry[i].offset;
    }
    enum { SPLAT = 8 }; /* Most lists are short, and are filled by one store of this many levels. */
    Level *repetitions, *definitions, repetition = repeated->repetition, definition = repeated->definition;
    TRY(ARENA_ARRAY(striper->scratch, at->count + inside.row_count + SPLAT, &repetitions));
    TRY(ARENA_ARRAY(striper->scratch, at->count + inside.row_count + SPLAT, &definitions));
    size_t count = 0;
    for (size_t i = 0; i < at->count; i++) {
        Level outer = definition_at(at, i);
        uint32_t length = outer >= at->exists_at ? entry++->length : 0;
        for (size_t done = 0; !done || done < length; done += SPLAT) {
            for (size_t j = 0; j < SPLAT; j++) repetitions[count + done + j] = repetition;
            for (size_t j = 0; j < SPLAT; j++) definitions[count + done + j] = definition;
        }
        repetitions[count] = repetition_at(at, i);
        definitions[count] = (Level)(outer + (length != 0));
        count += length + !length;
    }
    inside.count = count;
    inside.repetitions = repetitions;
    inside.definitions = count == inside.row_count ? NULL : definitions;
    inside.usual = definition;
    *at = inside;
    return STATUS_OK;
}

static Status add_leaf(Striper *striper, Stripe *stripe, const Vector *vector, const Positions *at) {
    stripe_add_levels(stripe, &stripe->repetitions, at->repetitions, 0, at->count);
    stripe_add_levels(stripe, &stripe->definitions, at->definitions, at->usual, at->count);
    stripe->position_count += at->count;
    return stripe_add_values(stripe, striper->arena, striper->error, vector, at->first_row, at->row_count);
}

static Status add_variants(Striper *striper, const WriteNode *node, const Vector *vector, const Positions *at) {
    uint32_t leaf = node->first_leaf - striper->column->first_leaf, row = at->first_row;
    Shredder **shredder = &striper->shredders[leaf];
    if (!*shredder) TRY(shredder_new(striper->arena, striper->error, node, &striper->stripes[leaf], shredder));
    for (size_t i = 0; i < at->count; i++) {
        Level definition = definition_at(at, i);
        if (definition == node->definition)
            TRY(shredder_add(*shredder, repetition_at(at, i), ((const Str *)vector->data)[row]));
        else
            shredder_add_absent(*shredder, repetition_at(at, i), definition);
        row += definition >= at->exists_at;
    }
    return STATUS_OK;
}

static Status add_node(Striper *striper, const WriteNode *node, const Vector *vector, Positions at) {
    if (node->repeats != REPETITION_REPEATED) TRY(mark_present(striper, node, vector, &at));
    switch (node->shape) {
    case SHAPE_LEAF:
        return add_leaf(striper, &striper->stripes[node->first_leaf - striper->column->first_leaf], vector, &at);
    case SHAPE_VARIANT: return add_variants(striper, node, vector, &at);
    case SHAPE_LIST:
    case SHAPE_MAP:
        TRY(enter_list(striper, node->children, vector, &at));
        return add_node(striper, node->shape == SHAPE_MAP ? node->children : node->children->children, vector->children,
                        at);
    case SHAPE_GROUP:
        for (uint32_t i = 0; i < node->child_count; i++)
            TRY(add_node(striper, &node->children[i], &vector->children[i], at));
        return STATUS_OK;
    }
    UNREACHABLE();
}

static void free_stripe(void *stripe) { stripe_free(stripe); }

Status stripe_column(Arena *arena, Error *error, const Layout *layout, const RowGroupRows *rows, uint32_t column,
                     Stripe **out) {
    const WriteNode *node = &layout->root.children[column];
    Striper striper = {.arena = arena, .error = error, .column = node};
    TRY(arena_new_child(arena, &striper.scratch));
    TRY(ARENA_ZEROS(arena, node->leaf_count, &striper.shredders));
    TRY(ARENA_ARRAY(arena, node->leaf_count, &striper.stripes));
    for (uint32_t i = 0; i < node->leaf_count; i++) {
        striper.stripes[i] = (Stripe){.leaf = layout->leaves.items[node->first_leaf + i], .budget = arena->budget};
        TRY(arena_defer(arena, free_stripe, &striper.stripes[i]));
    }
    if (node->shape == SHAPE_LEAF &&
        !stripe_grow(striper.stripes, &striper.stripes->values, rows->row_count * stripe_value_bytes(node->stored)))
        return STATUS_MEMORY;
    for (const Batch *batch = rows->batches; batch < rows->batches + rows->batch_count; batch++) {
        if (!batch->row_count) continue;
        TRY(budget_check_time(arena->budget));
        TRY(add_node(&striper, node, &batch->columns[column],
                     (Positions){.count = batch->row_count, .row_count = batch->row_count}));
        arena_reset(striper.scratch);
    }
    for (uint32_t i = 0; i < node->leaf_count; i++)
        if (striper.stripes[i].failed) return STATUS_MEMORY;
    for (uint32_t i = 0; i < node->leaf_count; i++)
        if (striper.shredders[i]) TRY(shredder_finish(striper.shredders[i]));
    *out = striper.stripes;
    return STATUS_OK;
}
