/* exec/unnest.c: a row for each element of some lists.
 *
 * An input batch is measured once, which numbers the rows that it will give. Each call then gives the next batch of
 * those, so a list may be of any length. The other columns are gathered by the input row of each output row. Elements
 * that lie end to end, as a scan leaves them, are only sliced. */
#include "exec/unnest.h"

#include "expr/evaluate.h"
#include "function/list_rows.h"
#include "vector/padding.h"

/* A row's number is written this many times, whatever its length, so that short lists need no branch. */
#define STRIDE 8

typedef struct UnnestTransform {
    Transform transform;
    const Plan *node;
} UnnestTransform;

typedef struct ListCursor {
    Evaluator *evaluator;
    Padder padder;
    /* Of the current input batch: */
    Vector list; /* flat */
    ListExtent extent;
    uint32_t next_offset; /* if that is exact, of the first element that has not been given */
} ListCursor;

typedef enum Origin { FROM_ROW, FROM_LIST, FROM_POSITION } Origin;

typedef struct Output {
    Origin origin;
    uint32_t index; /* among the input's columns, or the lists */
} Output;

typedef struct Local {
    const Plan *node;
    uint32_t batch_rows;
    Arena *input_scratch, *scratch;
    ListCursor *lists;
    Output *outputs;
    /* Of the current input batch: */
    const ListEntry *longest; /* of each row's lists */
    uint64_t *starts;         /* for each row, the number of its first output row; and then the total */
    uint64_t given, total;    /* output rows */
    uint32_t next_row;        /* no row before it has any left to give */
    /* Of the current output batch; each array is filled when it is first needed: */
    uint32_t count;
    uint32_t *rows, *ranks; /* the input row, and the position in its lists from 0 */
    bool has_rows, has_ranks;
} Local;

static Output find_output(const Plan *node, ColumnId id) {
    const Plan *input = node->inputs[0];
    const UnnestedList *list = unnest_find_list(&node->unnest, id);
    if (list) return (Output){FROM_LIST, (uint32_t)(list - node->unnest.lists.items)};
    if (id == node->unnest.position.id) return (Output){.origin = FROM_POSITION};
    return (Output){FROM_ROW, column_position(input->columns, input->column_count, id)};
}

static Status attach(Transform *transform, Worker *worker, TransformLocal **out) {
    const Plan *node = ((UnnestTransform *)transform)->node, *input = node->inputs[0];
    Arena *arena = worker->arena;
    Local *local;
    TRY(ARENA_NEW(arena, &local));
    local->node = node;
    local->batch_rows = worker->batch_rows;
    *out = (TransformLocal *)local;
    TRY(arena_new_child(arena, &local->input_scratch));
    TRY(arena_new_child(arena, &local->scratch));
    TRY(ARENA_ARRAY(arena, (size_t)local->batch_rows + STRIDE, &local->rows));
    TRY(ARENA_ARRAY(arena, local->batch_rows, &local->ranks));
    TRY(ARENA_ARRAY(arena, node->column_count, &local->outputs));
    for (uint32_t i = 0; i < node->column_count; i++) local->outputs[i] = find_output(node, node->columns[i].id);
    TRY(ARENA_ZEROS(arena, node->unnest.lists.count, &local->lists));
    for (uint32_t i = 0; i < node->unnest.lists.count; i++) {
        TRY(arena_new_child(arena, &local->lists[i].padder.arena));
        TRY(evaluator_new(arena, worker->error, node->unnest.lists.items[i].list, input->columns, input->column_count,
                          &local->lists[i].evaluator));
    }
    return STATUS_OK;
}

/* Measuring an input batch */

static Status measure_list(Arena *arena, const Batch *in, ListCursor *cursor) {
    TRY(evaluator_run(cursor->evaluator, arena, in, NULL, in->row_count, &cursor->list));
    TRY(vector_flatten(arena, &cursor->list, &cursor->list));
    TRY(list_extent(arena, &cursor->list, &cursor->extent));
    cursor->next_offset = cursor->extent.first;
    return STATUS_OK;
}

static Status find_longest(Local *local, size_t count) {
    uint32_t list_count = local->node->unnest.lists.count;
    ListEntry *longest;
    local->longest = local->lists[0].extent.lists;
    if (list_count == 1) return STATUS_OK;
    TRY(ARENA_COPY(local->input_scratch, local->longest, count, &longest));
    for (const ListCursor *cursor = local->lists + 1; cursor < local->lists + list_count; cursor++)
        for (size_t i = 0; i < count; i++) longest[i].length = MAX(longest[i].length, cursor->extent.lists[i].length);
    local->longest = longest;
    return STATUS_OK;
}

static Status begin_input(Local *local, const Batch *in) {
    const Unnest *unnest = &local->node->unnest;
    size_t count = in->row_count;
    arena_reset(local->input_scratch);
    for (uint32_t i = 0; i < unnest->lists.count; i++) TRY(measure_list(local->input_scratch, in, &local->lists[i]));
    TRY(find_longest(local, count));
    TRY(ARENA_ARRAY(local->input_scratch, count + 1, &local->starts));
    const ListEntry *longest = local->longest;
    const uint8_t *valid = unnest->padding == UNNEST_PADS_NULL ? local->lists[0].list.valid : NULL;
    uint32_t least = unnest->padding == UNNEST_PADS_ALL;
    uint64_t *restrict starts = local->starts, total = 0;
    for (size_t i = 0; i < count; i++) {
        starts[i] = total;
        total += valid ? longest[i].length + (valid[i] ^ 1u) : MAX(longest[i].length, least);
    }
    local->total = starts[count] = total;
    local->given = local->next_row = 0;
    return STATUS_OK;
}

/* Making an output batch */

/* A list is cut only if no batch can hold it. An aggregate may send two batches different ways, and list(x) by the
 * input row would then have the elements out of order. */
static uint32_t choose_count(const Local *local, uint32_t row_count) {
    uint64_t limit = local->given + local->batch_rows;
    const uint64_t *end = local->starts;
    for (uint32_t span = row_count + 1; span > 1; span -= span / 2) end += end[span / 2] <= limit ? span / 2 : 0;
    return *end > local->given ? (uint32_t)(*end - local->given) : local->batch_rows;
}

static const uint32_t *output_rows(Local *local) {
    if (local->has_rows) return local->rows;
    local->has_rows = true;
    const uint64_t *starts = local->starts, given = local->given;
    uint32_t *restrict rows = local->rows, row = local->next_row;
    while (starts[row + 1] <= given) row++;
    for (size_t at = 0, count = local->count; at < count; row++) {
        size_t end = MIN(starts[row + 1] - given, count);
        do {
            for (size_t i = 0; i < STRIDE; i++) rows[at + i] = row;
            at += STRIDE;
        } while (at < end);
        at = end;
    }
    local->next_row = row - 1;
    return rows;
}

static const uint32_t *output_ranks(Local *local) {
    if (local->has_ranks) return local->ranks;
    local->has_ranks = true;
    const uint32_t *rows = output_rows(local);
    const uint64_t *starts = local->starts, given = local->given;
    uint32_t *restrict ranks = local->ranks;
    for (size_t i = 0, count = local->count; i < count; i++) ranks[i] = (uint32_t)(given + i - starts[rows[i]]);
    return ranks;
}

static Status give_positions(Local *local, Vector *out) {
    const uint32_t *rows = output_rows(local), *ranks = output_ranks(local);
    const ListEntry *longest = local->longest;
    size_t count = local->count;
    TRY(vector_new(local->scratch, local->node->unnest.position.type, local->count, out));
    int64_t *restrict positions = out->data;
    for (size_t i = 0; i < count; i++) positions[i] = (int64_t)ranks[i] + 1;
    if (local->node->unnest.padding != UNNEST_PADS_ALL) return STATUS_OK;
    TRY(ARENA_ARRAY(local->scratch, count, &out->valid));
    uint8_t *restrict valid = out->valid;
    for (size_t i = 0; i < count; i++) valid[i] = longest[rows[i]].length != 0;
    return STATUS_OK;
}

/* The elements for `count` of the output rows: those that `places` lists, or all if it is NULL. */
static Status take_elements(Local *local, ListCursor *cursor, const uint32_t *places, uint32_t count, Vector *out) {
    if (cursor->extent.is_exact) {
        cursor->next_offset += count;
        return vector_slice(local->scratch, cursor->list.children, cursor->next_offset - count, count, out);
    }
    const uint32_t *rows = output_rows(local), *ranks = output_ranks(local);
    const ListEntry *entries = cursor->extent.lists;
    uint32_t *slots;
    TRY(ARENA_ARRAY(local->scratch, count, &slots));
    for (size_t i = 0; i < count; i++) {
        size_t place = places ? places[i] : i;
        slots[i] = entries[rows[place]].offset + ranks[place];
    }
    return vector_take(local->scratch, cursor->list.children, slots, count, out);
}

/* Put the elements in their places, with NULLs between. */
static Status spread_elements(Local *local, ListCursor *cursor, const uint32_t *places, Vector *elements) {
    size_t count = local->count;
    if (elements->kind != VECTOR_DICTIONARY || !dictionary_pays(elements->dictionary, elements->dictionary->row_count))
        return vector_spread(local->scratch, elements, places, local->count, elements);
    TRY(padder_pad(&cursor->padder, &elements->dictionary));
    uint32_t *codes, null_code = elements->dictionary->values.count - 1;
    TRY(ARENA_ARRAY(local->scratch, count, &codes));
    for (size_t i = 0; i < count; i++) codes[i] = null_code;
    for (size_t i = 0, given = elements->count; i < given; i++) codes[places[i]] = elements->codes[i];
    elements->count = local->count;
    elements->codes = codes;
    return STATUS_OK;
}

static Status give_elements(Local *local, ListCursor *cursor, Vector *out) {
    const Vector *elements = cursor->list.children;
    if (cursor->extent.total == local->total) {
        TRY(take_elements(local, cursor, NULL, local->count, out));
        if (out->kind == VECTOR_DICTIONARY) padder_keep(&cursor->padder, &out->dictionary);
        return STATUS_OK;
    }
    const uint32_t *rows = output_rows(local), *ranks = output_ranks(local);
    const ListEntry *entries = cursor->extent.lists;
    uint32_t *places, found = 0;
    TRY(ARENA_ARRAY(local->scratch, local->count, &places));
    for (uint32_t i = 0, count = local->count; i < count; i++) {
        places[found] = i;
        found += ranks[i] < entries[rows[i]].length;
    }
    if (!found) return vector_nulls(local->scratch, elements->type, local->count, out);
    TRY(take_elements(local, cursor, places, found, out));
    return spread_elements(local, cursor, places, out);
}

static Status give_column(Local *local, const Batch *in, Output output, Vector *out) {
    switch (output.origin) {
    case FROM_ROW:
        return vector_take(local->scratch, &in->columns[output.index], output_rows(local), local->count, out);
    case FROM_LIST: return give_elements(local, &local->lists[output.index], out);
    case FROM_POSITION: return give_positions(local, out);
    }
    UNREACHABLE();
}

static Status apply(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    Local *local = (Local *)state;
    arena_reset(local->scratch);
    if (local->given == local->total) TRY(begin_input(local, in));
    local->count = local->total ? choose_count(local, in->row_count) : 0;
    local->has_rows = local->has_ranks = false;
    *out = (Batch){.column_count = local->node->column_count, .row_count = local->count};
    if (!local->count) return STATUS_OK;
    TRY(ARENA_ARRAY(local->scratch, out->column_count, &out->columns));
    for (uint32_t i = 0; i < out->column_count; i++) TRY(give_column(local, in, local->outputs[i], &out->columns[i]));
    local->given += local->count;
    if (local->given < local->total) *flow = FLOW_HAS_MORE;
    return STATUS_OK;
}

Status unnest_transform_new(const ExecContext *context, const Plan *node, Transform **out) {
    static const TransformOps ops = {.attach = attach, .apply = apply};
    UnnestTransform *transform;
    TRY(ARENA_COPY(context->arena, (&(UnnestTransform){{&ops}, node}), 1, &transform));
    *out = &transform->transform;
    return STATUS_OK;
}
