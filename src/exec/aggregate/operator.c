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
    Grouping *grouping;
    IndexList keys;
    IndexList inputs;
} Branch;

typedef struct Aggregator {
    Sink sink;
    const Plan *node;
    ExprList exprs;           /* everything evaluated on the input, each once */
    LIST_OF(Branch) branches; /* the main grouping, then one for each DISTINCT table; the index is the feed */
    bool has_plain_calls;
} Aggregator;

typedef struct InputLocal {
    const Aggregator *aggregator;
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
static uint32_t first_fed_branch(const Aggregator *aggregator) {
    return !aggregator->has_plain_calls && aggregator->branches.count > 1;
}

static Status attach_input(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const Aggregator *aggregator = (const Aggregator *)sink;
    InputLocal *local;
    TRY(ARENA_NEW(worker->arena, &local));
    local->aggregator = aggregator;
    *out = (SinkLocal *)local;
    TRY(arena_new_child(worker->arena, &local->scratch));
    TRY(ARENA_ZEROS(worker->arena, aggregator->branches.count, &local->partials));
    for (uint32_t i = first_fed_branch(aggregator); i < aggregator->branches.count; i++)
        TRY(partial_new(aggregator->branches.items[i].grouping, worker, slot, 0, &local->partials[i]));
    return projection_init(worker, aggregator->exprs.items, aggregator->exprs.count, aggregator->node->inputs[0],
                           &local->exprs);
}

static Status pick(Arena *arena, const Batch *batch, const IndexList *indexes, Vector **out) {
    TRY(ARENA_ARRAY(arena, indexes->count, out));
    for (uint32_t i = 0; i < indexes->count; i++) (*out)[i] = batch->columns[indexes->items[i]];
    return STATUS_OK;
}

static Status consume_input(SinkLocal *state, const Batch *in, uint64_t morsel) {
    (void)morsel;
    InputLocal *local = (InputLocal *)state;
    const Aggregator *aggregator = local->aggregator;
    arena_reset(local->scratch);
    Batch values;
    TRY(projection_run(&local->exprs, local->scratch, in, &values));
    for (uint32_t i = first_fed_branch(aggregator); i < aggregator->branches.count; i++) {
        Vector *keys, *inputs;
        TRY(pick(local->scratch, &values, &aggregator->branches.items[i].keys, &keys));
        TRY(pick(local->scratch, &values, &aggregator->branches.items[i].inputs, &inputs));
        TRY(partial_add(local->partials[i], keys, inputs, in->row_count));
    }
    return STATUS_OK;
}

static Status finish_input(SinkLocal *state) {
    const InputLocal *local = (const InputLocal *)state;
    for (uint32_t i = first_fed_branch(local->aggregator); i < local->aggregator->branches.count; i++)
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

typedef struct Layout {
    const ExecContext *context;
    Arena *arena;
    Aggregator *aggregator;
} Layout;

static Status index_expr(const Layout *layout, const Expr *expr, uint32_t *out) {
    ExprList *exprs = &layout->aggregator->exprs;
    for (*out = 0; *out < exprs->count; ++*out)
        if (!expr->is_volatile && expr_equal(exprs->items[*out], expr)) return STATUS_OK;
    return LIST_PUSH(layout->arena, exprs, expr);
}

static Status index_exprs(const Layout *layout, const Expr *const *exprs, uint32_t count, IndexList *list) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index;
        TRY(index_expr(layout, exprs[i], &index));
        TRY(LIST_PUSH(layout->arena, list, index));
    }
    return STATUS_OK;
}

static Status bounds_of(const Layout *layout, uint32_t index, Bounds *out) {
    const Aggregator *aggregator = layout->aggregator;
    *out = (Bounds){0};
    if (!layout->context->settings->enable_optimizer) return STATUS_OK;
    return plan_bounds(layout->arena, aggregator->node->inputs[0], aggregator->exprs.items[index], out);
}

static Status add_branch(const Layout *layout, IndexList keys) {
    Aggregator *aggregator = layout->aggregator;
    KeyColumn *columns;
    TRY(ARENA_ARRAY(layout->arena, keys.count, &columns));
    for (uint32_t i = 0; i < keys.count; i++) {
        columns[i].type = aggregator->exprs.items[keys.items[i]]->type;
        TRY(bounds_of(layout, keys.items[i], &columns[i].bounds));
    }
    Branch branch = {.keys = keys};
    uint64_t row_estimate = plan_row_estimate(aggregator->node->inputs[0]);
    TRY(grouping_new(layout->context, columns, keys.count, row_estimate, &branch.grouping));
    return LIST_PUSH(layout->arena, &aggregator->branches, branch);
}

/* The expression's place among the branch's inputs, adding it if it is new. */
static Status index_input(const Layout *layout, Branch *branch, const Expr *expr, uint32_t *out) {
    uint32_t index;
    TRY(index_expr(layout, expr, &index));
    for (*out = 0; *out < branch->inputs.count; ++*out)
        if (branch->inputs.items[*out] == index) return STATUS_OK;
    Bounds bounds;
    TRY(bounds_of(layout, index, &bounds));
    TRY(grouping_add_input(layout->arena, branch->grouping, expr->type, bounds.no_nulls));
    return LIST_PUSH(layout->arena, &branch->inputs, index);
}

/* An argument must not fail on a row that its FILTER turns away. */
static Status guarded_arguments(Arena *arena, const AggregateCall *call, const Expr ***out) {
    TRY(ARENA_COPY(arena, call->args, call->arg_count, out));
    for (uint32_t i = 0; call->filter && i < call->arg_count; i++) {
        const Expr *arg = call->args[i], *branches[] = {call->filter, arg, NULL};
        if (!arg->can_fail) continue;
        TRY(expr_new_constant(arena, value_null(arg->type), &branches[2]));
        TRY(expr_new(arena, &(Expr){.kind = EXPR_CASE, .type = arg->type, .args = branches, .arg_count = 3},
                     &(*out)[i]));
    }
    return STATUS_OK;
}

static Status find_distinct_branch(const Layout *layout, const Expr *const *args, uint32_t arg_count, uint32_t *out) {
    Aggregator *aggregator = layout->aggregator;
    IndexList keys = {0}, main_keys = aggregator->branches.items[0].keys;
    for (uint32_t i = 0; i < main_keys.count; i++) TRY(LIST_PUSH(layout->arena, &keys, main_keys.items[i]));
    TRY(index_exprs(layout, args, arg_count, &keys));
    for (*out = 1; *out < aggregator->branches.count; ++*out) {
        const IndexList *other = &aggregator->branches.items[*out].keys;
        if (other->count == keys.count && memcmp(other->items, keys.items, keys.count * sizeof *keys.items) == 0)
            return STATUS_OK;
    }
    return add_branch(layout, keys);
}

/* Have the DISTINCT table remember the condition, with bool_or, and give the place of that among its conditions. */
static Status remember_filter(const Layout *layout, Branch *branch, const Expr *filter, uint32_t *out) {
    TRY(index_input(layout, branch, filter, out));
    if (*out < branch->grouping->calls.count) return STATUS_OK;
    AggregateBinding any;
    TRY(aggregate_bind_builtin(layout->arena, "bool_or", filter->type, &any));
    GroupingCall call = {.kernel = any.kernel, .arg_count = 1, .filter = NO_FILTER};
    TRY(ARENA_COPY(layout->arena, out, 1, &call.args));
    return grouping_add_call(layout->arena, branch->grouping, call);
}

static Status add_call(const Layout *layout, const AggregateCall *call) {
    Aggregator *aggregator = layout->aggregator;
    const Expr **exprs;
    uint32_t *args;
    TRY(guarded_arguments(layout->arena, call, &exprs));
    TRY(ARENA_ARRAY(layout->arena, call->arg_count, &args));
    GroupingCall added = {call->kernel, call->span, .args = args, .arg_count = call->arg_count, .filter = NO_FILTER};
    if (call->distinct && call->arg_count && !call->kernel.ignores_duplicates) {
        TRY(find_distinct_branch(layout, exprs, call->arg_count, &added.feed));
        for (uint32_t i = 0; i < call->arg_count; i++) args[i] = i;
        if (call->filter) {
            TRY(remember_filter(layout, &aggregator->branches.items[added.feed], call->filter, &added.filter));
            added.filter += call->arg_count;
        }
    } else {
        Branch *main = aggregator->branches.items;
        aggregator->has_plain_calls = true;
        for (uint32_t i = 0; i < call->arg_count; i++) TRY(index_input(layout, main, exprs[i], &args[i]));
        if (call->filter) TRY(index_input(layout, main, call->filter, &added.filter));
    }
    return grouping_add_call(layout->arena, aggregator->branches.items[0].grouping, added);
}

Status aggregate_operator_new(const ExecContext *context, Plan *node, Plan *exchange, AggregateOperator *out) {
    static const SinkOps input_ops = {.attach = attach_input, .consume = consume_input, .finish = finish_input};
    static const SinkOps relay_ops = {.attach = attach_relay, .consume = consume_relay, .finish = finish_relay};
    Arena *arena = context->arena;
    Aggregator *aggregator;
    TRY(ARENA_COPY(arena, (&(Aggregator){.sink = {&input_ops}, .node = node}), 1, &aggregator));
    Layout layout = {context, arena, aggregator};
    IndexList keys = {0};
    TRY(index_exprs(&layout, node->aggregate.keys, node->aggregate.key_count, &keys));
    TRY(add_branch(&layout, keys));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) TRY(add_call(&layout, &node->aggregate.calls[i]));

    const Branch *branches = aggregator->branches.items;
    PlanProfile *carried[] = {exchange ? &node->profile : NULL, exchange ? &exchange->profile : NULL};
    *out = (AggregateOperator){.input = &aggregator->sink, .relay_count = aggregator->branches.count - 1};
    TRY(ARENA_ARRAY(arena, out->relay_count, &out->relays));
    for (uint32_t feed = 1; feed <= out->relay_count; feed++) {
        RelaySink *relay;
        TRY(ARENA_COPY(arena, (&(RelaySink){{&relay_ops}, branches->grouping, feed}), 1, &relay));
        out->relays[feed - 1].sink = &relay->sink;
        TRY(merge_producer_new(arena, branches[feed].grouping, carried, &out->relays[feed - 1].producer));
    }
    return merge_producer_new(arena, branches->grouping, carried, &out->output);
}
