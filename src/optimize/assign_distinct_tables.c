/* optimize/assign_distinct_tables.c: one table for each argument of DISTINCT calls, and one bit for each condition.
 *     Aggregate: count(DISTINCT u) FILTER (a), sum(DISTINCT u) FILTER (b), count(DISTINCT v)
 *         =>  distinct_tables=2 condition_bits=2
 * Tables of one physical type share a stream. One whose values are dense integers or strings gets
 * a bitmap, if the groups look few. Without merge_distinct_aggregates, every call has a table and a stream to itself.
 */
#include <math.h>

#include "base/hash.h"
#include "base/index.h"
#include "optimize/conditions.h"
#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/properties.h"
#include "vector/ordinals.h"

#define BITMAP_MAX_GROUPS 1024 /* expected */
#define BITMAP_BITS_PER_ROW 16 /* expected; a hashed row takes eight times that */
#define BITMAP_SLACK 4         /* for what was not expected */
#define BITMAP_MAX_STRINGS 128 /* for each row of the batch size */
#define BITMAP_MIN_BYTES 65536

typedef struct Assignment {
    Planner *planner;
    Plan *node;
    HashIndex tables; /* by arguments */
    HashIndex bits;   /* by table and condition */
} Assignment;

static bool has_arguments(const DistinctTable *table, const AggregateCall *call) {
    bool same = table->arg_count == call->arg_count;
    for (uint32_t i = 0; same && i < call->arg_count; i++)
        same = !call->args[i]->is_volatile && expr_equal(table->args[i], call->args[i]);
    return same;
}

/* A table keeps its values in a canonical form, in which 45 days would come back as 1 month 15 days. */
static bool needs_spelling(const AggregateCall *call) {
    for (uint32_t i = 0; !call->kernel.reads_only_nulls && i < call->arg_count; i++)
        if (type_loses_spelling(call->args[i]->type)) return true;
    return false;
}

/* It is the call's own, so that no spelling comes from a row that the call leaves out. */
static Status add_spelled_table(Arena *arena, DistinctTableList *tables, AggregateCall *call) {
    DistinctTable table = {.args = call->args, .arg_count = call->arg_count};
    TRY(ARENA_ARRAY(arena, call->arg_count, &table.spellings));
    for (uint32_t i = 0; i < call->arg_count; i++) {
        AggregateBinding binding;
        TRY(aggregate_bind_builtin(arena, "any_value", call->args[i]->type, &binding));
        table.spellings[i] = binding.kernel;
    }
    call->table = tables->count;
    return LIST_PUSH(arena, tables, table);
}

static Status find_table(Assignment *assignment, AggregateCall *call) {
    Arena *arena = assignment->planner->arena;
    DistinctTableList *tables = &assignment->node->aggregate.tables;
    if (needs_spelling(call)) return add_spelled_table(arena, tables, call);
    for (uint32_t cursor = 0;
         (call->table = hash_index_next(&assignment->tables, call->args[0]->hash, &cursor)) != INDEX_NONE;)
        if (has_arguments(&tables->items[call->table], call)) return STATUS_OK;
    call->table = tables->count;
    if (assignment->planner->settings->merge_distinct_aggregates)
        TRY(hash_index_add(arena, &assignment->tables, call->args[0]->hash, call->table));
    return LIST_PUSH(arena, tables, (DistinctTable){.args = call->args, .arg_count = call->arg_count});
}

static Status find_bit(Assignment *assignment, AggregateCall *call) {
    DistinctTable *table = &assignment->node->aggregate.tables.items[call->table];
    call->bit = NO_BIT;
    table->takes_all |= !call->filter;
    if (!call->filter) return STATUS_OK;
    uint64_t hash = hash_combine(call->filter->hash, call->table);
    for (uint32_t cursor = 0; (call->bit = hash_index_next(&assignment->bits, hash, &cursor)) != INDEX_NONE;)
        if (call->bit < table->conditions.count && !call->filter->is_volatile &&
            expr_equal(table->conditions.items[call->bit], call->filter))
            return STATUS_OK;
    call->bit = table->conditions.count;
    TRY(hash_index_add(assignment->planner->arena, &assignment->bits, hash, call->bit));
    return LIST_PUSH(assignment->planner->arena, &table->conditions, call->filter);
}

/* The shared slot holds the bits of a value, so types that read them differently can share it. Text is kept apart from
 * other bytes, since it is grouped on the promise of being UTF-8. */
static bool can_share(const DistinctTable *a, const DistinctTable *b) {
    const Type *x = a->args[0]->type, *y = b->args[0]->type;
    if (a->arg_count > 1 || b->arg_count > 1 || a->spellings || b->spellings) return false;
    return physical_is_integer(x->physical) ? x->physical == y->physical : type_equal(x, y);
}

static Status assign_streams(const Assignment *assignment) {
    const DistinctTableList *tables = &assignment->node->aggregate.tables;
    bool merges = assignment->planner->settings->merge_distinct_aggregates;
    LIST_OF(const DistinctTable *) firsts = {0};
    for (DistinctTable *table = tables->items; table < tables->items + tables->count; table++) {
        table->stream = merges && table->arg_count == 1 ? 0 : firsts.count;
        while (table->stream < firsts.count && !can_share(firsts.items[table->stream], table)) table->stream++;
        if (table->stream == firsts.count) TRY(LIST_PUSH(assignment->planner->arena, &firsts, table));
    }
    return STATUS_OK;
}

/* The room that a bitmap would need for the table's values; 0 if they are not dense. Nothing tells how many strings
 * there are, so they are tried. */
static Status count_values(const Assignment *assignment, const DistinctTable *table, double groups, double rows,
                           double *out) {
    const Type *type = table->args[0]->type;
    *out = 0;
    if (table->arg_count > 1 || distinct_cell_bits(table) > 64) return STATUS_OK;
    if (type->id == TYPE_VARCHAR) *out = assignment->planner->settings->batch_size * BITMAP_MAX_STRINGS;
    if (!type_is_narrow_integer(type)) return STATUS_OK;
    Bounds bounds;
    TRY(plan_bounds(assignment->planner->arena, assignment->node->inputs[0], table->args[0], &bounds));
    double width = bounds.has_min && bounds.has_max ? (double)(bounds.max.integer - bounds.min.integer) + 1 : 0;
    if (width < UINT32_MAX / 2 && width * distinct_cell_bits(table) * groups <= rows * BITMAP_BITS_PER_ROW)
        *out = width;
    return STATUS_OK;
}

static Status choose_bitmaps(const Assignment *assignment) {
    Arena *arena = assignment->planner->arena;
    const Plan *node = assignment->node;
    Plan *input = node->inputs[0];
    double groups, rows;
    TRY(estimate_groups(arena, input, node->aggregate.keys, node->aggregate.key_count, &groups));
    TRY(estimate_pairs(arena, input, node->aggregate.keys, node->aggregate.key_count, &rows));
    if (node->aggregate.morsel_rows || groups > BITMAP_MAX_GROUPS) return STATUS_OK;
    for (uint32_t i = 0; i < node->aggregate.tables.count; i++) {
        DistinctTable *table = &node->aggregate.tables.items[i];
        double values, bytes = fmin(rows * BITMAP_BITS_PER_ROW * BITMAP_SLACK / 8, (double)UINT32_MAX);
        TRY(count_values(assignment, table, groups, rows, &values));
        if (values < 1) continue;
        table->bitmap_values = (uint32_t)values;
        table->bitmap_groups = (uint32_t)(groups + 1) * BITMAP_SLACK;
        table->bitmap_bytes = (size_t)bytes + BITMAP_MIN_BYTES;
    }
    return STATUS_OK;
}

static Status assign_distinct_tables(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (!plan_is_any_aggregate(node) || node->aggregate.step == AGGREGATE_FINAL) return STATUS_OK;
    Assignment assignment = {.planner = planner, .node = node};
    bool keeps_order = false;
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
        AggregateCall *call = &node->aggregate.calls[i];
        if (!aggregate_call_needs_table(call)) continue;
        keeps_order |= call->kernel.depends_on_order;
        TRY(find_table(&assignment, call));
        TRY(find_bit(&assignment, call));
    }
    if (!node->aggregate.tables.count) return STATUS_OK;
    TRY(assign_streams(&assignment));
    return planner->settings->enable_optimizer && !keeps_order ? choose_bitmaps(&assignment) : STATUS_OK;
}

const Rule rule_assign_distinct_tables = {
    .name = "assign_distinct_tables", .order = RULE_TOP_DOWN, .required = true, .apply = assign_distinct_tables};
