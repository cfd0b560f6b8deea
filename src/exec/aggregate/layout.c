#include "exec/aggregate/layout.h"

#include "base/index.h"
#include "exec/aggregate/masks.h"
#include "expr/element.h"
#include "plan/key_elements.h"
#include "plan/properties.h"
#include "plan/trim.h"

typedef struct Planning {
    const ExecContext *context;
    Arena *arena;
    AggregateLayout *layout;
    HashIndex exprs;
    KeyElements key_elements;
} Planning;

static Status index_expr(Planning *planning, const Expr *expr, uint32_t *out) {
    ExprList *exprs = &planning->layout->exprs;
    for (uint32_t cursor = 0; (*out = hash_index_next(&planning->exprs, expr->hash, &cursor)) != INDEX_NONE;)
        if (!expr->is_volatile && expr_equal(exprs->items[*out], expr)) return STATUS_OK;
    *out = exprs->count;
    TRY(hash_index_add(planning->arena, &planning->exprs, expr->hash, *out));
    return LIST_PUSH(planning->arena, exprs, expr);
}

static Status append_expr(Planning *planning, const Expr *expr, IndexList *list) {
    uint32_t index;
    TRY(index_expr(planning, expr, &index));
    return LIST_PUSH(planning->arena, list, index);
}

static Status describe(const Planning *planning, const Expr *expr, KeyColumn *out) {
    *out = (KeyColumn){.type = expr->type};
    if (!planning->context->settings->enable_optimizer) return STATUS_OK;
    return plan_bounds(planning->arena, planning->layout->node->inputs[0], expr, &out->bounds);
}

static bool indexes_equal(const IndexList *a, const IndexList *b) {
    return a->count == b->count && (!a->count || bytes_equal(a->items, b->items, a->count * sizeof *a->items));
}

/* The class of a call or a table with these arguments, adding it if it is new. A filter has no other elements. */
static Status find_class(Planning *planning, const Expr *const *args, uint32_t arg_count, CallClass **out) {
    Arena *arena = planning->arena;
    AggregateLayout *layout = planning->layout;
    ExprList read = {0};
    CallClass class = {.feed = layout->table_count + layout->classes.count};
    for (uint32_t i = 0; i < arg_count; i++) TRY(expr_collect_elements(arena, args[i], &read));
    for (uint32_t i = 0; i < read.count; i++) {
        TRY(expr_collect_elements(arena, read.items[i], &layout->elements));
        uint32_t position = element_position(&layout->elements, read.items[i]);
        if (position >= layout->key_element_count) TRY(LIST_PUSH(arena, &class.elements, position));
    }
    uint32_t index = 0;
    while (index < layout->classes.count && !indexes_equal(&layout->classes.items[index].elements, &class.elements))
        index++;
    if (index == layout->classes.count) TRY(LIST_PUSH(arena, &layout->classes, class));
    layout->feeds_main |= index > 0; /* A group exists even if its calls find no elements. */
    *out = &layout->classes.items[index];
    return STATUS_OK;
}

/* The expression's place among the inputs of the class's plain calls, adding it if it is new. */
static Status index_input(Planning *planning, CallClass *class, const Expr *expr, uint32_t *out) {
    uint32_t index;
    TRY(index_expr(planning, expr, &index));
    for (*out = 0; *out < class->inputs.count; ++*out)
        if (class->inputs.items[*out] == index) return STATUS_OK;
    if (!class->feed) {
        KeyColumn column;
        TRY(describe(planning, expr, &column));
        TRY(grouping_add_input(planning->arena, &planning->layout->main, expr->type, column.bounds.no_nulls));
    }
    return LIST_PUSH(planning->arena, &class->inputs, index);
}

static Status add_call(Planning *planning, const AggregateCall *call) {
    Arena *arena = planning->arena;
    uint32_t *args;
    TRY(ARENA_ARRAY(arena, call->arg_count, &args));
    GroupingCall added = {call->kernel, call->span, .args = args, .arg_count = call->arg_count, .filter = NO_FILTER};
    if (aggregate_call_needs_table(call)) {
        added.feed = call->table + 1;
        added.bit = call->bit;
        for (uint32_t i = 0; i < call->arg_count; i++) args[i] = i;
    } else {
        const Expr **exprs;
        CallClass *class;
        TRY(find_class(planning, call->args, call->arg_count, &class));
        planning->layout->feeds_main = class->has_plain_feed = true;
        added.feed = class->feed;
        TRY(aggregate_call_guard_arguments(arena, call, &exprs));
        for (uint32_t i = 0; i < call->arg_count; i++) TRY(index_input(planning, class, exprs[i], &args[i]));
        if (call->filter) TRY(index_input(planning, class, call->filter, &added.filter));
    }
    return grouping_add_call(arena, &planning->layout->main, added);
}

/* Integers of different types share a slot as their bits, and so under bounds that are only numbers. */
static void share_slot(KeyColumn *slot, KeyColumn other) {
    other.bounds.min.type = other.bounds.max.type = slot->type;
    slot->bounds = bounds_union(&slot->bounds, &other.bounds);
    slot->stays_text = true;
}

static Status add_table(Planning *planning, uint32_t index) {
    Arena *arena = planning->arena;
    AggregateLayout *layout = planning->layout;
    const DistinctTable *plan = &layout->node->aggregate.tables.items[index];
    TableLayout *table = &layout->tables[index];
    CallClass *class;
    table->plan = plan;
    TRY(find_class(planning, plan->args, plan->arg_count, &class));
    TRY(LIST_PUSH(arena, &class->tables, index));
    TRY(describe(planning, plan->args[0], &table->first_value));
    for (uint32_t first = 0; first < plan->conditions.count; first += 64) {
        const Expr *word;
        TRY(expr_new_bits(arena, plan->conditions.items + first, MIN(plan->conditions.count - first, 64), &word));
        TRY(append_expr(planning, word, &table->words));
    }
    layout->main.feeds[index + 1] = (Feed){.value_count = plan->arg_count, .word_count = table->words.count};
    if (plan->stream < layout->streams.count) {
        share_slot(layout->streams.items[plan->stream].values, table->first_value);
    } else {
        StreamLayout stream = {.value_count = plan->arg_count};
        TRY(ARENA_ARRAY(arena, plan->arg_count, &stream.values));
        for (uint32_t i = 0; i < plan->arg_count; i++) TRY(describe(planning, plan->args[i], &stream.values[i]));
        TRY(LIST_PUSH(arena, &layout->streams, stream));
    }
    StreamLayout *stream = &layout->streams.items[plan->stream];
    table->tag = stream->tables.count;
    return LIST_PUSH(arena, &stream->tables, index);
}

static Status describe_masks(const Planning *planning, StreamLayout *stream) {
    Arena *arena = planning->arena;
    const AggregateLayout *layout = planning->layout;
    uint32_t bit_count = 0;
    for (uint32_t i = 0; i < stream->tables.count; i++) {
        uint32_t table = stream->tables.items[i];
        bit_count = MAX(bit_count, layout->tables[table].plan->conditions.count);
        const IndexList *calls = &layout->main.feeds[table + 1].calls;
        for (uint32_t j = 0; j < calls->count; j++)
            stream->described.keeps_order |= layout->main.calls.items[calls->items[j]].kernel.depends_on_order;
    }
    TRY(ARENA_ZEROS(arena, 1, &stream->described.feeds));
    for (; stream->word_count * 64 < bit_count; stream->word_count++) {
        GroupingCall call = {.kernel = mask_word_kernel(), .arg_count = 1, .filter = NO_FILTER};
        TRY(ARENA_COPY(arena, &stream->word_count, 1, &call.args));
        TRY(grouping_add_word_input(arena, &stream->described, MIN(bit_count - stream->word_count * 64, 64)));
        TRY(grouping_add_call(arena, &stream->described, call));
    }
    return STATUS_OK;
}

/* These inputs and calls follow the masks'. A table that has them is alone in its stream. */
static Status describe_spellings(const Planning *planning, StreamLayout *stream) {
    Arena *arena = planning->arena;
    const DistinctTable *table = planning->layout->tables[stream->tables.items[0]].plan;
    for (uint32_t i = 0; table->spellings && i < table->arg_count; i++) {
        GroupingCall call = {.kernel = table->spellings[i], .arg_count = 1, .filter = NO_FILTER};
        TRY(ARENA_COPY(arena, &stream->described.row_fields.count, 1, &call.args));
        TRY(grouping_add_input(arena, &stream->described, table->args[i]->type, false));
        TRY(grouping_add_call(arena, &stream->described, call));
    }
    return STATUS_OK;
}

Status aggregate_layout_set_keys(Arena *arena, const AggregateLayout *layout, const SetLayout *set, KeyColumn **out) {
    TRY(ARENA_ARRAY(arena, set->keys.count, out));
    for (uint32_t i = 0; i < set->keys.count; i++) (*out)[i] = layout->key_columns[set->keys.items[i]];
    return STATUS_OK;
}

static Status add_gate(Arena *arena, const Spill *spill, const AggregateLayout *layout, SetLayout *set) {
    KeyColumn *keys;
    TRY(aggregate_layout_set_keys(arena, layout, set, &keys));
    size_t keeper_bytes = spill_working_bytes(spill) / 4 / layout->set_count;
    return gate_new(arena, layout->node->aggregate.hints.trim, keys, set->keys.count, keeper_bytes, &set->gate);
}

static Status add_sets(Arena *arena, const Spill *spill, AggregateLayout *layout) {
    const GroupingSetList *sets = &layout->node->aggregate.sets;
    layout->set_count = MAX(sets->count, 1);
    TRY(ARENA_ZEROS(arena, layout->set_count, &layout->sets));
    for (uint32_t i = 0; i < layout->set_count; i++) {
        SetLayout *set = &layout->sets[i];
        set->plan = sets->count ? sets->items[i] : (GroupingSet){.parent = FROM_INPUT};
        for (uint32_t key = 0; key < layout->keys.count; key++)
            if (grouping_set_has(&set->plan, key)) TRY(LIST_PUSH(arena, &set->keys, key));
        if (aggregate_group_limit(layout->node) && set->keys.count) TRY(add_gate(arena, spill, layout, set));
        if (set->plan.parent != FROM_INPUT) TRY(LIST_PUSH(arena, &layout->sets[set->plan.parent].children, i));
    }
    return STATUS_OK;
}

/* A pass for each class, in the sets from `first` on that have the same elements as that one. Gates choose
 * pairs for one set alone. */
static Status add_passes(const Planning *planning, uint32_t first, bool *is_taken) {
    Arena *arena = planning->arena;
    AggregateLayout *layout = planning->layout;
    Pass pass = {.key_elements = key_elements_of_set(&planning->key_elements, &layout->sets[first].plan)};
    GroupingSet all = {.absent = UINT64_MAX};
    for (uint32_t i = first; i < (aggregate_group_limit(layout->node) ? first + 1 : layout->set_count); i++) {
        const GroupingSet *set = &layout->sets[i].plan;
        if (set->parent != FROM_INPUT || key_elements_of_set(&planning->key_elements, set) != pass.key_elements)
            continue;
        is_taken[i] = true;
        all.absent &= set->absent;
        TRY(LIST_PUSH(arena, &pass.sets, i));
    }
    for (uint32_t key = 0; key < layout->keys.count; key++)
        if (grouping_set_has(&all, key)) TRY(LIST_PUSH(arena, &pass.keys, key));
    for (pass.calls = layout->classes.items; pass.calls < layout->classes.items + layout->classes.count; pass.calls++) {
        pass.elements = (IndexList){0};
        for (uint32_t i = 0; i < layout->key_element_count; i++)
            if (pass.key_elements >> i & 1) TRY(LIST_PUSH(arena, &pass.elements, i));
        for (uint32_t i = 0; i < pass.calls->elements.count; i++)
            TRY(LIST_PUSH(arena, &pass.elements, pass.calls->elements.items[i]));
        TRY(LIST_PUSH(arena, &layout->passes, pass));
    }
    return STATUS_OK;
}

static Status plan_passes(Planning *planning) {
    AggregateLayout *layout = planning->layout;
    bool *is_taken;
    layout->classes.items->has_plain_feed = layout->feeds_main;
    for (uint32_t i = 0; i < layout->elements.count; i++)
        TRY(append_expr(planning, layout->elements.items[i]->args[0], &layout->lists));
    TRY(ARENA_ZEROS(planning->arena, layout->set_count, &is_taken));
    for (uint32_t i = 0; i < layout->set_count; i++)
        if (layout->sets[i].plan.parent == FROM_INPUT && !is_taken[i]) TRY(add_passes(planning, i, is_taken));
    return STATUS_OK;
}

Status aggregate_layout_new(const ExecContext *context, const Plan *node, const AggregateLayout **out) {
    Arena *arena = context->arena;
    Planning planning = {.context = context, .arena = arena};
    uint32_t table_count = node->aggregate.tables.count;
    TRY(ARENA_NEW(arena, &planning.layout));
    AggregateLayout *layout = planning.layout;
    *layout = (AggregateLayout){.node = node, .feeds_main = !table_count, .table_count = table_count};
    *out = layout;
    const GroupTrim *trim = node->aggregate.hints.trim;
    if (trim && trim->order_count && node->aggregate.step == AGGREGATE_PARTIAL) layout->main.trimmed = node;
    TRY(ARENA_ARRAY(arena, node->aggregate.key_count, &layout->key_columns));
    TRY(ARENA_ZEROS(arena, table_count, &layout->tables));
    TRY(ARENA_ZEROS(arena, 1 + table_count + node->aggregate.call_count, &layout->main.feeds));
    TRY(key_elements_find(arena, node, &planning.key_elements));
    layout->elements = planning.key_elements.elements;
    layout->key_element_count = layout->elements.count;
    TRY(LIST_PUSH(arena, &layout->classes, (CallClass){0}));
    for (uint32_t i = 0; i < node->aggregate.key_count; i++) {
        TRY(append_expr(&planning, node->aggregate.keys[i], &layout->keys));
        TRY(describe(&planning, node->aggregate.keys[i], &layout->key_columns[i]));
        layout->key_columns[i].stays_text = layout->main.trimmed;
    }
    for (uint32_t i = 0; i < table_count; i++) TRY(add_table(&planning, i));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++)
        if (!call_is_grouping(&node->aggregate.calls[i])) TRY(add_call(&planning, &node->aggregate.calls[i]));
    for (uint32_t i = 0; i < layout->streams.count; i++) {
        TRY(describe_masks(&planning, &layout->streams.items[i]));
        TRY(describe_spellings(&planning, &layout->streams.items[i]));
    }
    TRY(add_sets(arena, context->spill, layout));
    return plan_passes(&planning);
}
