/* exec/aggregate/operator.c: all of a node's calls in one pass over its input.
 *
 * Plain calls update the main grouping directly. DISTINCT calls with the same arguments share a grouping of their
 * own, on the keys and those arguments, which remembers for each value whether it met each FILTER. Its output, free
 * of duplicates and partitioned by value as well as by key, is then fed to those calls in the main grouping. */
#include "exec/aggregate/operator.h"

#include "exec/aggregate/merge.h"
#include "exec/aggregate/partial.h"
#include "exec/projection.h"
#include "plan/properties.h"

typedef LIST_OF(uint32_t) IndexList;

/* A grouping that reads the input, and where its columns are among the operator's expressions. */
typedef struct Branch {
    Grouping *grouping; /* only described */
    IndexList keys;
    IndexList inputs;
} Branch;

struct AggregateLayout {
    const Plan *node;
    ExprList exprs;           /* everything evaluated on the input, each once */
    LIST_OF(Branch) branches; /* the main grouping, then one for each DISTINCT table; the index is the feed */
    bool has_plain_calls;
};

typedef struct InputSink {
    Sink sink;
    const AggregateLayout *layout;
    Grouping **groupings; /* by branch */
} InputSink;

typedef struct InputLocal {
    const AggregateLayout *layout;
    Arena *scratch;
    Projection exprs;
    Partial **partials; /* by branch */
} InputLocal;

typedef struct RelaySink {
    Sink sink;
    const Grouping *target;
    uint32_t feed;
} RelaySink;

typedef struct RelayLocal {
    Partial *partial;
    uint32_t key_count;
} RelayLocal;

/* DISTINCT tables keep every row's key, so without plain calls the main grouping need not see the input. */
static uint32_t first_fed_branch(const AggregateLayout *layout) {
    return !layout->has_plain_calls && layout->branches.count > 1;
}

static Status attach_input(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const InputSink *input = (const InputSink *)sink;
    const AggregateLayout *layout = input->layout;
    InputLocal *local;
    TRY(ARENA_NEW(worker->arena, &local));
    local->layout = layout;
    *out = (SinkLocal *)local;
    TRY(arena_new_child(worker->arena, &local->scratch));
    TRY(ARENA_ZEROS(worker->arena, layout->branches.count, &local->partials));
    for (uint32_t i = first_fed_branch(layout); i < layout->branches.count; i++)
        TRY(partial_new(input->groupings[i], worker, slot, 0, &local->partials[i]));
    return projection_init(worker, layout->exprs.items, layout->exprs.count, layout->node->inputs[0], &local->exprs);
}

static Status pick(Arena *arena, const Batch *batch, const IndexList *indexes, Vector **out) {
    TRY(ARENA_ARRAY(arena, indexes->count, out));
    for (uint32_t i = 0; i < indexes->count; i++) (*out)[i] = batch->columns[indexes->items[i]];
    return STATUS_OK;
}

static Status consume_input(SinkLocal *state, const Batch *in, uint64_t morsel) {
    (void)morsel;
    InputLocal *local = (InputLocal *)state;
    const AggregateLayout *layout = local->layout;
    arena_reset(local->scratch);
    Batch values;
    TRY(projection_run(&local->exprs, local->scratch, in, &values));
    for (uint32_t i = first_fed_branch(layout); i < layout->branches.count; i++) {
        Vector *keys, *inputs;
        TRY(pick(local->scratch, &values, &layout->branches.items[i].keys, &keys));
        TRY(pick(local->scratch, &values, &layout->branches.items[i].inputs, &inputs));
        TRY(partial_add(local->partials[i], keys, inputs, in->row_count));
    }
    return STATUS_OK;
}

static bool input_is_reducing(const SinkLocal *state) {
    const InputLocal *local = (const InputLocal *)state;
    return partial_is_reducing(local->partials[first_fed_branch(local->layout)]);
}

static Status finish_input(SinkLocal *state) {
    const InputLocal *local = (const InputLocal *)state;
    for (uint32_t i = first_fed_branch(local->layout); i < local->layout->branches.count; i++)
        TRY(partial_finish(local->partials[i]));
    return STATUS_OK;
}

static Status attach_relay(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const RelaySink *relay = (const RelaySink *)sink;
    RelayLocal *local;
    TRY(ARENA_NEW(worker->arena, &local));
    local->key_count = relay->target->key_count;
    *out = (SinkLocal *)local;
    return partial_new(relay->target, worker, slot, relay->feed, &local->partial);
}

/* A DISTINCT table gives the keys, then the arguments, then a truth value for each FILTER. */
static Status consume_relay(SinkLocal *state, const Batch *in, uint64_t morsel) {
    (void)morsel;
    const RelayLocal *local = (const RelayLocal *)state;
    return partial_add(local->partial, in->columns, in->columns + local->key_count, in->row_count);
}

static Status finish_relay(SinkLocal *state) { return partial_finish(((RelayLocal *)state)->partial); }

typedef struct Planning {
    const ExecContext *context;
    Arena *arena;
    AggregateLayout *layout;
} Planning;

static Status index_expr(const Planning *planning, const Expr *expr, uint32_t *out) {
    ExprList *exprs = &planning->layout->exprs;
    for (*out = 0; *out < exprs->count; ++*out)
        if (!expr->is_volatile && expr_equal(exprs->items[*out], expr)) return STATUS_OK;
    return LIST_PUSH(planning->arena, exprs, expr);
}

static Status index_exprs(const Planning *planning, const Expr *const *exprs, uint32_t count, IndexList *list) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index;
        TRY(index_expr(planning, exprs[i], &index));
        TRY(LIST_PUSH(planning->arena, list, index));
    }
    return STATUS_OK;
}

static Status bounds_of(const Planning *planning, uint32_t index, Bounds *out) {
    const AggregateLayout *layout = planning->layout;
    *out = (Bounds){0};
    if (!planning->context->settings->enable_optimizer) return STATUS_OK;
    return plan_bounds(planning->arena, layout->node->inputs[0], layout->exprs.items[index], out);
}

static Status add_branch(const Planning *planning, IndexList keys) {
    AggregateLayout *layout = planning->layout;
    KeyColumn *columns;
    TRY(ARENA_ARRAY(planning->arena, keys.count, &columns));
    for (uint32_t i = 0; i < keys.count; i++) {
        columns[i].type = layout->exprs.items[keys.items[i]]->type;
        TRY(bounds_of(planning, keys.items[i], &columns[i].bounds));
    }
    Branch branch = {.keys = keys};
    TRY(ARENA_COPY(planning->arena, (&(Grouping){.keys = columns, .key_count = keys.count}), 1, &branch.grouping));
    return LIST_PUSH(planning->arena, &layout->branches, branch);
}

/* The expression's place among the branch's inputs, adding it if it is new. */
static Status index_input(const Planning *planning, Branch *branch, const Expr *expr, uint32_t *out) {
    uint32_t index;
    TRY(index_expr(planning, expr, &index));
    for (*out = 0; *out < branch->inputs.count; ++*out)
        if (branch->inputs.items[*out] == index) return STATUS_OK;
    Bounds bounds;
    TRY(bounds_of(planning, index, &bounds));
    TRY(grouping_add_input(planning->arena, branch->grouping, expr->type, bounds.no_nulls));
    return LIST_PUSH(planning->arena, &branch->inputs, index);
}

static Status find_distinct_branch(const Planning *planning, const Expr *const *args, uint32_t arg_count,
                                   uint32_t *out) {
    AggregateLayout *layout = planning->layout;
    IndexList keys = {0}, main_keys = layout->branches.items[0].keys;
    for (uint32_t i = 0; i < main_keys.count; i++) TRY(LIST_PUSH(planning->arena, &keys, main_keys.items[i]));
    TRY(index_exprs(planning, args, arg_count, &keys));
    for (*out = 1; *out < layout->branches.count; ++*out) {
        const IndexList *other = &layout->branches.items[*out].keys;
        if (other->count == keys.count && memcmp(other->items, keys.items, keys.count * sizeof *keys.items) == 0)
            return STATUS_OK;
    }
    return add_branch(planning, keys);
}

/* Have the DISTINCT table remember the condition, with bool_or, and give the place of that among its conditions. */
static Status remember_filter(const Planning *planning, Branch *branch, const Expr *filter, uint32_t *out) {
    TRY(index_input(planning, branch, filter, out));
    if (*out < branch->grouping->calls.count) return STATUS_OK;
    AggregateBinding any;
    TRY(aggregate_bind_builtin(planning->arena, "bool_or", filter->type, &any));
    GroupingCall call = {.kernel = any.kernel, .arg_count = 1, .filter = NO_FILTER};
    TRY(ARENA_COPY(planning->arena, out, 1, &call.args));
    return grouping_add_call(planning->arena, branch->grouping, call);
}

static Status add_call(const Planning *planning, const AggregateCall *call) {
    AggregateLayout *layout = planning->layout;
    const Expr **exprs;
    uint32_t *args;
    TRY(aggregate_call_guard_arguments(planning->arena, call, &exprs));
    TRY(ARENA_ARRAY(planning->arena, call->arg_count, &args));
    GroupingCall added = {call->kernel, call->span, .args = args, .arg_count = call->arg_count, .filter = NO_FILTER};
    if (call->distinct && call->arg_count && !call->kernel.ignores_duplicates) {
        TRY(find_distinct_branch(planning, exprs, call->arg_count, &added.feed));
        for (uint32_t i = 0; i < call->arg_count; i++) args[i] = i;
        if (call->filter) {
            TRY(remember_filter(planning, &layout->branches.items[added.feed], call->filter, &added.filter));
            added.filter += call->arg_count;
        }
    } else {
        Branch *main = layout->branches.items;
        layout->has_plain_calls = true;
        for (uint32_t i = 0; i < call->arg_count; i++) TRY(index_input(planning, main, exprs[i], &args[i]));
        if (call->filter) TRY(index_input(planning, main, call->filter, &added.filter));
    }
    return grouping_add_call(planning->arena, layout->branches.items[0].grouping, added);
}

Status aggregate_layout_new(const ExecContext *context, const Plan *node, const AggregateLayout **out) {
    Planning planning = {.context = context, .arena = context->arena};
    TRY(ARENA_COPY(context->arena, (&(AggregateLayout){.node = node}), 1, &planning.layout));
    *out = planning.layout;
    IndexList keys = {0};
    TRY(index_exprs(&planning, node->aggregate.keys, node->aggregate.key_count, &keys));
    TRY(add_branch(&planning, keys));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) TRY(add_call(&planning, &node->aggregate.calls[i]));
    return STATUS_OK;
}

Status aggregate_operator_new(Arena *arena, const AggregateLayout *layout, AggregateScale scale,
                              PlanProfile *const carried[2], AggregateOperator *out) {
    static const SinkOps input_ops = {
        .attach = attach_input, .consume = consume_input, .finish = finish_input, .is_reducing = input_is_reducing};
    static const SinkOps relay_ops = {.attach = attach_relay, .consume = consume_relay, .finish = finish_relay};
    Grouping **groupings;
    InputSink *input;
    TRY(ARENA_ARRAY(arena, layout->branches.count, &groupings));
    for (uint32_t i = 0; i < layout->branches.count; i++)
        TRY(grouping_new(arena, layout->branches.items[i].grouping, scale, &groupings[i]));
    TRY(ARENA_COPY(arena, (&(InputSink){{&input_ops}, layout, groupings}), 1, &input));
    *out = (AggregateOperator){.input = &input->sink, .relay_count = layout->branches.count - 1};
    TRY(ARENA_ARRAY(arena, out->relay_count, &out->relays));
    for (uint32_t feed = 1; feed <= out->relay_count; feed++) {
        RelaySink *relay;
        TRY(ARENA_COPY(arena, (&(RelaySink){{&relay_ops}, groupings[0], feed}), 1, &relay));
        out->relays[feed - 1].sink = &relay->sink;
        TRY(merge_producer_new(arena, groupings[feed], carried, &out->relays[feed - 1].producer));
    }
    return merge_producer_new(arena, groupings[0], carried, &out->output);
}
