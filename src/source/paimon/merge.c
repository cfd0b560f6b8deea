#include "source/paimon/merge.h"

#include "function/row_order.h"
#include "source/paimon/binary_row.h"

/* Rows of keys. A rank is of the first column; those that differ settle a comparison. */
typedef struct Keys {
    Vector *columns;
    uint64_t *ranks;
} Keys;

enum { LEAST, GREATEST };

/* Until it is opened, its rows are its `limits`. */
typedef struct Cursor {
    MergeCursor base;
    Keys keys, limits;
    uint32_t row_count;
    const int64_t *sequence_numbers;
    const Vector *sequence_fields;
    Arena *arena, *batch_arena;
    LakeReader *reader;
} Cursor;

/* It reads the keys, the sequence number, the kind, the sequence fields and then the values. */
struct Merge {
    MergePlan plan;
    Error *error;
    uint32_t key_count;
    bool ranks_are_keys; /* but for the rank 0, which NULL has too */
    LIST_OF(const LakeField *) fields;
    Cursor **heap, **taken; /* the latter are in the last step */
    const MergeCursor **versions;
    uint32_t heap_count, taken_count, taken_rows;
};

static const RowOrder key_order = {.nulls_first = true};

/* Order */

int merge_compare_cells(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row) {
    bool a_is_null = vector_is_null(a, a_row), b_is_null = vector_is_null(b, b_row);
    if (a_is_null || b_is_null) return b_is_null - a_is_null;
    const void *left = vector_storage(a)->data, *right = vector_storage(b)->data;
    Physical physical = a->type->physical;
    a_row = vector_slot(a, a_row);
    b_row = vector_slot(b, b_row);
    if (physical == PHYSICAL_STRING) return str_compare(((const Str *)left)[a_row], ((const Str *)right)[b_row]);
    if (physical_is_integer(physical)) {
        Int128 x = integer_load(physical, left, a_row), y = integer_load(physical, right, b_row);
        return (x > y) - (x < y);
    }
    Value x = value_load(a->type, left, a_row), y = value_load(a->type, right, b_row);
    return paimon_compare(&x, &y, 1);
}

static int compare_columns(const Merge *merge, const Keys *a, uint32_t a_row, const Keys *b, uint32_t b_row) {
    int order = 0;
    for (uint32_t i = 0; i < merge->key_count && !order; i++)
        order = merge_compare_cells(&a->columns[i], a_row, &b->columns[i], b_row);
    return order;
}

ALWAYS_INLINE int compare_keys(const Merge *merge, const Keys *a, uint32_t a_row, const Keys *b, uint32_t b_row) {
    if (a->ranks[a_row] != b->ranks[b_row]) return a->ranks[a_row] < b->ranks[b_row] ? -1 : 1;
    return merge->ranks_are_keys && a->ranks[a_row] ? 0 : compare_columns(merge, a, a_row, b, b_row);
}

/* A file that may start with a key is opened before that key is taken from any other. */
static bool comes_before(const Merge *merge, const Cursor *a, const Cursor *b) {
    int order = compare_keys(merge, &a->keys, a->base.row, &b->keys, b->base.row);
    return order ? order < 0 : !a->reader && b->reader;
}

static bool is_older(const Merge *merge, const Cursor *a, const Cursor *b) {
    const PaimonRules *rules = &merge->plan.table->rules;
    uint32_t a_row = a->base.row, b_row = b->base.row;
    for (uint32_t i = 0; i < rules->sequence.count; i++) {
        const Vector *left = &a->sequence_fields[i], *right = &b->sequence_fields[i];
        int order = merge_compare_cells(left, a_row, right, b_row);
        /* NULL is the oldest in either direction. */
        if (order)
            return (order < 0) !=
                   (rules->sequence_descends && !vector_is_null(left, a_row) && !vector_is_null(right, b_row));
    }
    if (a->sequence_numbers[a_row] != b->sequence_numbers[b_row])
        return a->sequence_numbers[a_row] < b->sequence_numbers[b_row];
    if (merge_retracts(&a->base, a_row) != merge_retracts(&b->base, b_row)) return merge_retracts(&a->base, a_row);
    return a->base.file->position < b->base.file->position;
}

static void heap_push(Merge *merge, Cursor *cursor) {
    uint32_t at = merge->heap_count++;
    for (; at && comes_before(merge, cursor, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = cursor;
}

static Cursor *heap_pop(Merge *merge) {
    Cursor **heap = merge->heap, *first = heap[0], *last = heap[--merge->heap_count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
        child += child + 1 < merge->heap_count && comes_before(merge, heap[child + 1], heap[child]);
        if (!comes_before(merge, heap[child], last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

/* Files */

static Status fail_file(const Merge *merge, const Cursor *cursor, const char *fault) {
    return error_set(merge->error, STATUS_CORRUPT, "'%s': %s", cursor->base.file->base.path.ptr, fault);
}

static Status rank_keys(Arena *arena, Keys *keys) {
    TRY(ARENA_ARRAY(arena, keys->columns->count, &keys->ranks));
    ranks_of_rows(keys->columns, key_order, NULL, keys->columns->count, keys->ranks);
    return STATUS_OK;
}

static bool keys_ascend(const Merge *merge, const Keys *keys, uint32_t count) {
    for (uint32_t row = 1; row < count; row++)
        if (keys->ranks[row - 1] >= keys->ranks[row] && compare_keys(merge, keys, row - 1, keys, row) >= 0)
            return false;
    return true;
}

static Status check_batch(const Merge *merge, Cursor *cursor) {
    const Keys *keys = &cursor->keys;
    uint8_t kind_bits = 0;
    for (uint32_t row = 0; row < cursor->row_count; row++) kind_bits |= (uint8_t)cursor->base.kinds[row];
    if (kind_bits > ROW_DELETE) return fail_file(merge, cursor, "a row's _VALUE_KIND is unknown");
    cursor->base.has_retractions = kind_bits & RETRACTION_BIT;
    if (cursor->base.first_row + cursor->row_count > cursor->base.file->base.row_count)
        return fail_file(merge, cursor, "it has more rows than the table's metadata says");
    if (merge->plan.section.count == 1) return STATUS_OK;
    if (!keys_ascend(merge, keys, cursor->row_count)) return fail_file(merge, cursor, "its keys do not ascend");
    if (compare_keys(merge, keys, 0, &cursor->limits, LEAST) < 0 ||
        compare_keys(merge, keys, cursor->row_count - 1, &cursor->limits, GREATEST) > 0)
        return fail_file(merge, cursor, "it has keys outside the range that its manifest gives");
    return STATUS_OK;
}

/* Return it to the heap at its next batch, or close it. */
static Status read_batch(Merge *merge, Cursor *cursor) {
    Batch batch;
    Status status = lake_reader_next(cursor->reader, &batch);
    if (status == STATUS_DONE) {
        if (merge->plan.counters) lake_reader_report(cursor->reader, merge->plan.counters);
        arena_destroy(cursor->arena);
        return STATUS_OK;
    }
    TRY(status);
    Vector *columns;
    arena_reset(cursor->batch_arena);
    TRY(ARENA_COPY(cursor->batch_arena, batch.columns, batch.column_count, &columns));
    for (uint32_t i = 0; i < merge->key_count + 2; i++)
        TRY(vector_flatten(cursor->batch_arena, &columns[i], &columns[i]));
    cursor->base.first_row += cursor->row_count;
    cursor->base.row = 0;
    cursor->row_count = batch.row_count;
    cursor->keys.columns = columns;
    cursor->sequence_numbers = columns[merge->key_count].data;
    cursor->base.kinds = columns[merge->key_count + 1].data;
    cursor->sequence_fields = &columns[merge->key_count + 2];
    cursor->base.values = cursor->sequence_fields + merge->plan.table->rules.sequence.count;
    TRY(rank_keys(cursor->batch_arena, &cursor->keys));
    TRY(check_batch(merge, cursor));
    heap_push(merge, cursor);
    return STATUS_OK;
}

static Status open_file(Merge *merge, Cursor *cursor) {
    TRY(arena_new_child(cursor->arena, &cursor->batch_arena));
    TRY(lake_reader_new(cursor->arena, merge->error, &merge->plan.table->base, &cursor->base.file->base,
                        merge->fields.items, merge->fields.count, &cursor->reader));
    for (uint32_t i = 0; i < merge->key_count + 2; i++)
        if (lake_reader_origin(cursor->reader, i).kind != ORIGIN_STORED)
            return fail_file(merge, cursor, "it lacks a key, _SEQUENCE_NUMBER or _VALUE_KIND");
    return read_batch(merge, cursor);
}

/* Steps */

static Status leave_step(Merge *merge) {
    while (merge->taken_count) {
        Cursor *cursor = merge->taken[--merge->taken_count];
        cursor->base.row += merge->taken_rows;
        if (cursor->base.row < cursor->row_count)
            heap_push(merge, cursor);
        else
            TRY(read_batch(merge, cursor));
    }
    return STATUS_OK;
}

/* The opened cursor with the least key, taken from the heap. */
static Status take_least(Merge *merge, Cursor **out) {
    while (merge->heap_count) {
        Cursor *cursor = *out = heap_pop(merge);
        const Cursor *next = merge->heap_count ? merge->heap[0] : NULL;
        if (merge->plan.skips_lone_rows && !cursor->base.file->may_retract &&
            (!next || compare_keys(merge, &cursor->limits, GREATEST, &next->keys, next->base.row) < 0))
            arena_destroy(cursor->arena);
        else if (cursor->reader)
            return STATUS_OK;
        else
            TRY(open_file(merge, cursor));
    }
    return STATUS_DONE;
}

/* How many of its rows, of at most `limit`, come before the next cursor's. The first does. */
static uint32_t run_length(const Merge *merge, const Cursor *cursor, const Cursor *next, uint32_t limit) {
    uint32_t length = 1;
    bool is_growing = true;
    for (uint32_t step = 1; step; step = is_growing ? step * 2 : step / 2) {
        bool is_before =
            length + step <= limit &&
            compare_keys(merge, &cursor->keys, cursor->base.row + length + step - 1, &next->keys, next->base.row) < 0;
        length += is_before ? step : 0;
        is_growing &= is_before;
    }
    return length;
}

static uint32_t order_versions(Merge *merge) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < merge->taken_count; i++) {
        const Cursor *cursor = merge->taken[i];
        if (merge->taken_count > 1 && merge_is_deleted(&cursor->base, cursor->base.row)) continue;
        uint32_t at = count++;
        for (; at && is_older(merge, cursor, (const Cursor *)merge->versions[at - 1]); at--)
            merge->versions[at] = merge->versions[at - 1];
        merge->versions[at] = &cursor->base;
    }
    return count;
}

Status merge_next(Merge *merge, uint32_t max_rows, MergeStep *out) {
    Cursor *first;
    TRY(leave_step(merge));
    TRY(take_least(merge, &first));
    merge->taken[merge->taken_count++] = first;
    while (merge->heap_count && merge->heap[0]->reader &&
           !compare_keys(merge, &first->keys, first->base.row, &merge->heap[0]->keys, merge->heap[0]->base.row))
        merge->taken[merge->taken_count++] = heap_pop(merge);
    uint32_t limit = MIN(first->row_count - first->base.row, max_rows);
    merge->taken_rows = merge->taken_count > 1 ? 1
                        : merge->heap_count    ? run_length(merge, first, merge->heap[0], limit)
                                               : limit;
    *out = (MergeStep){
        .versions = merge->versions, .version_count = order_versions(merge), .row_count = merge->taken_rows};
    for (uint32_t i = 0; i < merge->taken_count; i++)
        out->ends_batch |= merge->taken[i]->base.row + merge->taken_rows == merge->taken[i]->row_count;
    return STATUS_OK;
}

/* Setting up */

static Status add_field(Arena *arena, Merge *merge, int64_t id, Str name, const Type *type) {
    LakeField *field;
    TRY(ARENA_COPY(arena, (&(LakeField){.id = id, .name = name, .type = type}), 1, &field));
    return LIST_PUSH(arena, &merge->fields, field);
}

static Status choose_fields(Arena *arena, Merge *merge) {
    const PaimonTable *table = merge->plan.table;
    const LakeField *columns = table->schema->row.children;
    for (uint32_t i = 0; i < merge->key_count; i++) {
        const LakeField *key = &columns[table->schema->key.items[i]];
        TRY(add_field(arena, merge, PAIMON_KEY_ID_BASE + key->id, key->name, key->type));
    }
    TRY(add_field(arena, merge, PAIMON_SEQUENCE_ID, STR("_SEQUENCE_NUMBER"), type_of(TYPE_BIGINT)));
    TRY(add_field(arena, merge, PAIMON_KIND_ID, STR("_VALUE_KIND"), type_of(TYPE_TINYINT)));
    for (uint32_t i = 0; i < table->rules.sequence.count; i++)
        TRY(LIST_PUSH(arena, &merge->fields, &columns[table->rules.sequence.items[i]]));
    for (uint32_t i = 0; i < merge->plan.values.count; i++)
        TRY(LIST_PUSH(arena, &merge->fields, &columns[merge->plan.values.items[i]]));
    return STATUS_OK;
}

static Status add_cursor(Arena *arena, Merge *merge, uint32_t index) {
    PaimonFile *file = merge->plan.section.files[index];
    Cursor *cursor;
    TRY(ARENA_NEW(arena, &cursor));
    TRY(arena_new_child(arena, &cursor->arena));
    TRY(ARENA_ARRAY(arena, merge->key_count, &cursor->limits.columns));
    for (uint32_t i = 0; i < merge->key_count; i++) {
        const Value limits[] = {[LEAST] = file->min_key[i], [GREATEST] = file->max_key[i]};
        TRY(vector_from_values(arena, limits->type, limits, COUNT_OF(limits), &cursor->limits.columns[i]));
    }
    TRY(rank_keys(arena, &cursor->limits));
    cursor->base = (MergeCursor){.file = file, .index = index, .row = LEAST};
    cursor->keys = cursor->limits;
    heap_push(merge, cursor);
    return STATUS_OK;
}

Status merge_new(Arena *arena, Error *error, const MergePlan *plan, Merge **out) {
    TRY(ARENA_NEW(arena, out));
    Merge *merge = *out;
    *merge = (Merge){.plan = *plan, .error = error, .key_count = plan->table->schema->key.count};
    TRY(choose_fields(arena, merge));
    Physical first = merge->fields.items[0]->type->physical;
    merge->ranks_are_keys = merge->key_count == 1 && physical_is_integer(first) && physical_is_word(first);
    TRY(ARENA_ARRAY(arena, plan->section.count, &merge->heap));
    TRY(ARENA_ARRAY(arena, plan->section.count, &merge->taken));
    TRY(ARENA_ARRAY(arena, plan->section.count, &merge->versions));
    for (uint32_t i = 0; i < plan->section.count; i++) TRY(add_cursor(arena, merge, i));
    return STATUS_OK;
}

Status merge_fail_retraction(Error *error, const MergeCursor *cursor, const char *engine) {
    error_hint(error, "The table needs an option that says what they mean, such as ignore-delete.");
    return error_set(error, STATUS_CORRUPT, "'%s' holds retractions, which the %s merge engine does not take",
                     cursor->file->base.path.ptr, engine);
}
