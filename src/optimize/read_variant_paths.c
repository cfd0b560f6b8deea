/* optimize/read_variant_paths.c: have the scan compute what is read of a Variant, so that no document is carried.
 *     Aggregate by payload.kind::VARCHAR          Aggregate by coalesce(k.value, k.misfit::VARCHAR)
 *       Join                                =>      Join
 *         Scan; columns: payload                      Scan; columns: payload.kind, computing k
 * Each reading (expr/variant_reading.h) becomes a request for a column, which travels down to where the Variant comes
 * from. What is read of a list's elements becomes a lambda over the list, which is a reading in its turn. Nothing that
 * moves can fail: a strict cast stays where it is, and only its attempt moves.
 *
 * Does not fire for a Variant that comes from no scan that can compute. */
#include "expr/element.h"
#include "expr/lambda.h"
#include "expr/variant_reading.h"
#include "optimize/rule.h"
#include "plan/compose.h"

typedef struct Request {
    Column column;
    const Expr *reading;
} Request;

typedef LIST_OF(Request) RequestList;

/* What the readers of a WITH ask of its definition. */
typedef struct Shared {
    const Plan *with;
    RequestList requests;
    struct Shared *outer;
} Shared;

typedef struct Pushing {
    PlanBuilder *builder;
    Arena *arena;
    ColumnId known_count; /* of the columns that there were at the start, for which these are kept: */
    bool *is_stored;      /* it holds Variants that a scan has */
    bool *is_read;        /* as it is, by some node above */
    Shared *shared;
} Pushing;

/* What a chain of links stands on. */
static const Expr *root_of(const Expr *expr) {
    while (expr_is_link(expr)) expr = expr->args[0];
    return expr;
}

static bool is_stored(const Pushing *p, const Expr *expr) {
    const Expr *root = root_of(expr);
    return !expr->can_fail && root->kind == EXPR_COLUMN && root->column.id < p->known_count &&
           p->is_stored[root->column.id];
}

static void mark_read(const Pushing *p, ColumnId id) {
    if (id < p->known_count) p->is_read[id] = true;
}

static bool is_read(const Pushing *p, ColumnId id) { return id >= p->known_count || p->is_read[id]; }

static bool makes_stored(const Pushing *p, const Plan *node, uint32_t position) {
    ColumnId id = node->columns[position].id;
    const UnnestedList *list = node->kind == PLAN_UNNEST ? unnest_find_list(&node->unnest, id) : NULL;
    if (list) return is_stored(p, list->list);
    if (node->kind == PLAN_SCAN) return node->scan.source->computes_variants;
    if (node->kind == PLAN_PROJECT) return is_stored(p, node->project.exprs[position]);
    if (node->kind == PLAN_READ) return p->is_stored[node->read.origins[position]];
    for (uint32_t i = 0; node->kind == PLAN_UNION && i < node->input_count; i++)
        if (p->is_stored[node->inputs[i]->columns[position].id]) return true;
    return p->is_stored[id];
}

/* The last input goes first, so that a WITH's definition is known to its readers. Returns whether there is any. */
static bool find_stored(const Pushing *p, const Plan *node) {
    bool has_any = false;
    for (uint32_t i = node->input_count; i--;) has_any |= find_stored(p, node->inputs[i]);
    for (uint32_t i = 0; i < node->column_count; i++)
        if (type_contains(node->columns[i].type, TYPE_VARIANT))
            has_any |= p->is_stored[node->columns[i].id] = makes_stored(p, node, i);
    return has_any;
}

/* Replacing readings by columns */

typedef struct Hoisting {
    Pushing *pushing;
    const Expr *element; /* if set, the readings that are wanted are those of this; else those of stored columns */
    RequestList *requests;
} Hoisting;

static Status request(const Hoisting *h, const Expr *reading, const Expr **out) {
    Pushing *p = h->pushing;
    uint32_t at = 0;
    while (at < h->requests->count && !expr_equal(h->requests->items[at].reading, reading)) at++;
    if (at == h->requests->count) {
        Request added = {.reading = reading};
        TRY(plan_new_column_for(p->builder, reading, &added.column));
        TRY(LIST_PUSH(p->arena, h->requests, added));
    }
    return expr_new_column(p->arena, &h->requests->items[at].column, out);
}

static bool is_wanted(const Hoisting *h, const Expr *expr) {
    if (!h->element) return is_stored(h->pushing, expr);
    const Expr *root = root_of(expr);
    return !expr->can_fail && root->kind == EXPR_ELEMENT && root->element.id == h->element->element.id;
}

/* Where only whether it is NULL matters, nothing need be rebuilt. */
static bool wants_presence(const Hoisting *h, const Expr *value) {
    return type_contains(value->type, TYPE_VARIANT) && is_wanted(h, value);
}

static Status hoist_presence(const Hoisting *h, const Expr **value) {
    TRY(expr_new_presence(h->pushing->arena, *value, value));
    return request(h, *value, value);
}

static Status hoist(void *context, const Expr **expr);

static bool captures_variants(const Expr *expr) {
    for (uint32_t i = expr->lambda.first_capture; i < expr->arg_count; i++)
        if (type_contains(expr->args[i]->type, TYPE_VARIANT)) return true;
    return false;
}

/* A lambda captures whole columns, so what it reads of them shows only in its body. */
static Status hoist_in_lambda(Hoisting *h, const Expr **expr) {
    Pushing *p = h->pushing;
    Expr shape = **expr;
    uint32_t count = shape.lambda.parameter_count;
    const Expr **reads, **args, *body;
    Column *parameters;
    TRY(ARENA_COPY(p->arena, shape.lambda.parameters, count, &parameters));
    for (uint32_t i = 0; i < count; i++)
        parameters[i] = plan_new_column(p->builder, parameters[i].name, parameters[i].type);
    TRY(compose_reads(p->arena, parameters, count, &reads));
    TRY(lambda_open_body(p->arena, *expr, reads, &body));
    TRY(hoist(h, &body));
    shape.arg_count = shape.lambda.first_capture;
    TRY(ARENA_COPY(p->arena, shape.args, shape.arg_count, &args));
    for (uint32_t i = 0; i < shape.arg_count; i++) TRY(hoist(h, &args[i]));
    shape.args = args;
    return expr_new_lambda(p->arena, &shape, parameters, count, body, expr);
}

/* From the root down, so that the longest reading is taken. */
static Status hoist(void *context, const Expr **expr) {
    Hoisting *h = context;
    Arena *arena = h->pushing->arena;
    const Expr *node = *expr, *read;
    if (!node->has_columns) return STATUS_OK;
    if (node->kind == EXPR_COLUMN) {
        if (!h->element) mark_read(h->pushing, node->column.id);
        return STATUS_OK;
    }
    if (is_wanted(h, node)) return request(h, node, expr);
    if (expr_is_variant_cast(node) && is_wanted(h, node->args[0])) {
        TRY(expr_new_attempt(arena, node, &read));
        TRY(request(h, read, &read));
        return expr_settle_attempt(arena, node, read, expr);
    }
    if (node->kind == EXPR_IS_NULL && wants_presence(h, node->args[0])) {
        read = node->args[0];
        TRY(hoist_presence(h, &read));
        return expr_with_first(arena, node, read, expr);
    }
    if (node->kind == EXPR_LAMBDA && captures_variants(node)) return hoist_in_lambda(h, expr);
    Expr shape = *node;
    const Expr **args = NULL;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const Expr *arg = node->args[i];
        TRY(hoist(h, &arg));
        if (!args && arg != node->args[i]) TRY(ARENA_COPY(arena, node->args, node->arg_count, &args));
        if (args) args[i] = arg;
    }
    shape.args = args;
    return args ? expr_new(arena, &shape, expr) : STATUS_OK;
}

static Status hoist_in_node(Hoisting *h, Plan *node) {
    for (uint32_t i = 0; plan_is_any_aggregate(node) && i < node->aggregate.call_count; i++) {
        const AggregateCall *call = &node->aggregate.calls[i];
        for (uint32_t j = 0; call->kernel.reads_only_nulls && !call->distinct && j < call->arg_count; j++)
            if (wants_presence(h, call->args[j])) TRY(hoist_presence(h, &call->args[j]));
    }
    return plan_visit_exprs(node, hoist, h);
}

/* The same chain of links on another root. */
static Status move_reading(Arena *arena, const Expr *reading, const Expr *root, const Expr **out) {
    if (!expr_is_link(reading)) {
        *out = root;
        return STATUS_OK;
    }
    TRY(move_reading(arena, reading->args[0], root, &root));
    return expr_with_first(arena, reading, root, out);
}

/* Elements */

/* Make `*list` one of tuples, with a field for each request of its elements. */
static Status transform_list(const Pushing *p, const RequestList *requests, const Expr **list) {
    Column parameter = plan_new_column(p->builder, STR("x"), type_element((*list)->type));
    Expr shape = {.kind = EXPR_LAMBDA, .args = list, .arg_count = 1, .lambda = {.op = LAMBDA_TRANSFORM}};
    const Expr **fields, *element, *body;
    TRY(expr_new_column(p->arena, &parameter, &element));
    TRY(ARENA_ARRAY(p->arena, requests->count, &fields));
    for (uint32_t i = 0; i < requests->count; i++)
        TRY(move_reading(p->arena, requests->items[i].reading, element, &fields[i]));
    TRY(requests->count ? expr_new_tuple(p->arena, fields, requests->count, &body)
                        : expr_new_constant(p->arena, value_boolean(true), &body));
    TRY(type_list(p->arena, body->type, &shape.type));
    return expr_new_lambda(p->arena, &shape, &parameter, 1, body, list);
}

typedef struct Fields {
    Arena *arena;
    const RequestList *requests;
    const Expr *tuple;
} Fields;

static Status read_field(void *context, const Expr **expr) {
    const Fields *fields = context;
    for (uint32_t i = 0; (*expr)->kind == EXPR_COLUMN && i < fields->requests->count; i++)
        if (fields->requests->items[i].column.id == (*expr)->column.id)
            TRY(expr_new_field(fields->arena, fields->tuple, i, expr));
    return STATUS_OK;
}

static Status read_fields(void *context, const Expr **expr) {
    return expr_rewrite(((Fields *)context)->arena, *expr, read_field, context, expr);
}

typedef struct ElementSearch {
    Arena *arena;
    ExprList found;
} ElementSearch;

static Status collect_elements(void *context, const Expr **expr) {
    ElementSearch *search = context;
    return expr_collect_elements(search->arena, *expr, &search->found);
}

static Status narrow_elements(Pushing *p, Plan *aggregate) {
    ElementSearch search = {.arena = p->arena};
    TRY(plan_visit_exprs(aggregate, collect_elements, &search));
    for (uint32_t i = 0; i < search.found.count; i++) {
        Expr element = *search.found.items[i];
        const Expr *list = element.args[0];
        if (!type_contains(element.type, TYPE_VARIANT) || !is_stored(p, list)) continue;
        RequestList requests = {0};
        Fields fields = {p->arena, &requests, NULL};
        TRY(hoist_in_node(&(Hoisting){p, search.found.items[i], &requests}, aggregate));
        TRY(transform_list(p, &requests, &list));
        element.type = type_element(list->type);
        TRY(expr_with_first(p->arena, &element, list, &fields.tuple));
        TRY(plan_visit_exprs(aggregate, read_fields, &fields));
    }
    return STATUS_OK;
}

/* Take out of `requests` those that read this column. */
static Status take_requests(Arena *arena, ColumnId id, RequestList *requests, RequestList *taken) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < requests->count; i++) {
        Request request = requests->items[i];
        if (root_of(request.reading)->column.id == id)
            TRY(LIST_PUSH(arena, taken, request));
        else
            requests->items[kept++] = request;
    }
    requests->count = kept;
    return STATUS_OK;
}

/* Moves the requests of the element to `answered`, as expressions over the node. The element is among them. */
static Status narrow_unnested(Pushing *p, Plan *node, UnnestedList *list, RequestList *requests,
                              RequestList *answered) {
    Column element = list->element;
    Request whole = {.column = element};
    RequestList own = {0};
    if (!p->is_stored[element.id]) return STATUS_OK;
    TRY(take_requests(p->arena, element.id, requests, &own));
    if (is_read(p, element.id)) {
        if (!own.count) return STATUS_OK;
        TRY(expr_new_column(p->arena, &element, &whole.reading));
        TRY(LIST_PUSH(p->arena, &own, whole));
    } else {
        TRY(expr_new_constant(p->arena, value_null(element.type), &whole.reading));
        TRY(LIST_PUSH(p->arena, answered, whole));
    }
    const Expr *tuple;
    TRY(transform_list(p, &own, &list->list));
    list->element = plan_new_column(p->builder, element.name, type_element(list->list->type));
    node->columns[column_position(node->columns, node->column_count, element.id)] = list->element;
    TRY(expr_new_column(p->arena, &list->element, &tuple));
    for (uint32_t i = 0; i < own.count; i++) {
        TRY(expr_new_field(p->arena, tuple, i, &own.items[i].reading));
        TRY(LIST_PUSH(p->arena, answered, own.items[i]));
    }
    return STATUS_OK;
}

/* Passing requests down */

static Status push(Pushing *p, Plan **place, RequestList requests);

static Status add_to_project(const Pushing *p, Request request, Plan *node) {
    TRY(compose_pass_column(p->builder, request.column, node));
    node->project.exprs[node->column_count - 1] = request.reading;
    return STATUS_OK;
}

/* Compute them in a projection above the node. */
static Status answer_above(const Pushing *p, const RequestList *requests, Plan **place) {
    if (requests->count) TRY(compose_append(p->builder, &requests->items->column, requests->items->reading, place));
    for (uint32_t i = 1; i < requests->count; i++) TRY(add_to_project(p, requests->items[i], *place));
    return STATUS_OK;
}

static Status push_into_scan(const Pushing *p, Plan *node, RequestList *requests) {
    if (!node->scan.source->computes_variants) return STATUS_OK;
    node->scan.request.projects_variants = true;
    for (uint32_t i = 0; i < requests->count; i++)
        TRY(compose_reading(p->builder, requests->items[i].column, requests->items[i].reading, node));
    requests->count = 0;
    return STATUS_OK;
}

/* What nobody reads must not keep a document alive. */
static Status push_into_project(const Pushing *p, Plan *node, RequestList *requests) {
    uint32_t own_count = node->column_count, kept = 0;
    TRY(ARENA_COPY(p->arena, node->project.exprs, own_count, &node->project.exprs));
    for (uint32_t i = 0; i < requests->count; i++) {
        Request request = requests->items[i];
        ColumnId id = root_of(request.reading)->column.id;
        const Expr *value = node->project.exprs[column_position(node->columns, own_count, id)];
        if (!is_stored(p, value)) {
            mark_read(p, id);
            requests->items[kept++] = request;
            continue;
        }
        TRY(move_reading(p->arena, request.reading, value, &request.reading));
        TRY(add_to_project(p, request, node));
    }
    requests->count = kept;
    for (uint32_t i = 0; i < own_count; i++)
        if (!is_read(p, node->columns[i].id))
            TRY(expr_new_constant(p->arena, value_null(node->columns[i].type), &node->project.exprs[i]));
    return STATUS_OK;
}

/* Make it a request, for a new column, of another node's column. */
static Status forward(const Pushing *p, const Column *source, Request *request) {
    const Expr *root;
    TRY(expr_new_column(p->arena, source, &root));
    request->column = plan_new_column(p->builder, request->column.name, request->column.type);
    return move_reading(p->arena, request->reading, root, &request->reading);
}

static Status push_into_union(Pushing *p, Plan *node, RequestList *requests) {
    for (Plan **input = node->inputs; input < node->inputs + node->input_count; input++) {
        ColumnList wanted = {0};
        RequestList own = {0};
        for (uint32_t i = 0; i < node->column_count; i++) {
            TRY(LIST_PUSH(p->arena, &wanted, (*input)->columns[i]));
            if (is_read(p, node->columns[i].id)) mark_read(p, wanted.items[i].id);
        }
        for (uint32_t i = 0; i < requests->count; i++) {
            Request request = requests->items[i];
            uint32_t position = column_position(node->columns, node->column_count, root_of(request.reading)->column.id);
            TRY(forward(p, &wanted.items[position], &request));
            TRY(LIST_PUSH(p->arena, &own, request));
            TRY(LIST_PUSH(p->arena, &wanted, request.column));
        }
        TRY(push(p, input, own));
        TRY(plan_keep_columns(p->builder, wanted.items, wanted.count, input));
    }
    for (uint32_t i = 0; i < requests->count; i++)
        TRY(compose_pass_column(p->builder, requests->items[i].column, node));
    requests->count = 0;
    return STATUS_OK;
}

static Status push_into_read(const Pushing *p, Plan *node, RequestList *requests) {
    Shared *shared = p->shared;
    while (shared->with != node->read.with) shared = shared->outer;
    const Plan *definition = shared->with->inputs[1];
    ColumnId *origins;
    TRY(ARENA_ARRAY(p->arena, node->column_count + requests->count, &origins));
    for (uint32_t i = 0; i < node->column_count; i++) {
        origins[i] = node->read.origins[i];
        if (is_read(p, node->columns[i].id)) mark_read(p, origins[i]);
    }
    node->read.origins = origins;
    for (uint32_t i = 0; i < requests->count; i++) {
        Request request = requests->items[i];
        ColumnId origin =
            origins[column_position(node->columns, node->column_count, root_of(request.reading)->column.id)];
        TRY(forward(p, &definition->columns[column_position(definition->columns, definition->column_count, origin)],
                    &request));
        TRY(LIST_PUSH(p->arena, &shared->requests, request));
        origins[node->column_count] = request.column.id;
        TRY(compose_pass_column(p->builder, requests->items[i].column, node));
    }
    requests->count = 0;
    return STATUS_OK;
}

static Status push_into_with(Pushing *p, Plan *node, RequestList *requests) {
    Shared shared = {.with = node, .outer = p->shared};
    p->shared = &shared;
    Status status = push(p, &node->inputs[0], *requests);
    p->shared = shared.outer;
    TRY(status);
    requests->count = 0;
    TRY(push(p, &node->inputs[1], shared.requests));
    return plan_set_with_body(p->builder, node, node->inputs[0]);
}

static bool passes_columns(const Plan *node) {
    return node->kind != PLAN_PROJECT && node->kind != PLAN_RECURSE && !plan_is_any_aggregate(node);
}

/* Send on the node's own readings, and the requests for columns that it only passes on. */
static Status push_through(Pushing *p, Plan *node, RequestList *requests) {
    RequestList below = {0};
    for (uint32_t i = 0; passes_columns(node) && i < node->input_count; i++)
        for (uint32_t j = 0; requests->count && j < node->inputs[i]->column_count; j++)
            TRY(take_requests(p->arena, node->inputs[i]->columns[j].id, requests, &below));
    for (uint32_t i = 0; i < below.count; i++) TRY(compose_pass_column(p->builder, below.items[i].column, node));
    if (plan_is_any_aggregate(node)) TRY(narrow_elements(p, node));
    TRY(hoist_in_node(&(Hoisting){p, NULL, &below}, node));
    for (Plan **input = node->inputs; input < node->inputs + node->input_count; input++) {
        RequestList own = {0};
        for (uint32_t i = 0; i < below.count; i++)
            if (plan_has_column(*input, root_of(below.items[i].reading)->column.id))
                TRY(LIST_PUSH(p->arena, &own, below.items[i]));
        ColumnList columns = {0};
        for (uint32_t i = 0; node->kind == PLAN_RECURSE && i < (*input)->column_count; i++) {
            mark_read(p, (*input)->columns[i].id);
            TRY(LIST_PUSH(p->arena, &columns, (*input)->columns[i]));
        }
        TRY(push(p, input, own));
        if (columns.count) TRY(plan_keep_columns(p->builder, columns.items, columns.count, input));
    }
    bool lists_all = node->kind == PLAN_LIMIT || node->kind == PLAN_EXCHANGE || node->kind == PLAN_ONE_ROW;
    if (!lists_all) return STATUS_OK;
    node->column_count = node->inputs[0]->column_count;
    return ARENA_COPY(p->arena, node->inputs[0]->columns, node->column_count, &node->columns);
}

/* Afterwards the plan gives the requests' columns too. */
static Status push(Pushing *p, Plan **place, RequestList requests) {
    Plan *node = *place;
    RequestList answered = {0};
    switch (node->kind) {
    case PLAN_SCAN: TRY(push_into_scan(p, node, &requests)); break;
    case PLAN_UNION: TRY(push_into_union(p, node, &requests)); break;
    case PLAN_READ: TRY(push_into_read(p, node, &requests)); break;
    case PLAN_WITH: TRY(push_into_with(p, node, &requests)); break;
    default:
        if (node->kind == PLAN_PROJECT) TRY(push_into_project(p, node, &requests));
        for (uint32_t i = 0; node->kind == PLAN_UNNEST && i < node->unnest.lists.count; i++)
            TRY(narrow_unnested(p, node, &node->unnest.lists.items[i], &requests, &answered));
        TRY(push_through(p, node, &requests));
    }
    for (uint32_t i = 0; i < requests.count; i++) TRY(LIST_PUSH(p->arena, &answered, requests.items[i]));
    return answer_above(p, &answered, place);
}

static Status read_variant_paths(Planner *planner, Plan **root) {
    Pushing p = {planner->builder, planner->arena, .known_count = planner->builder->column_count};
    if (!planner->settings->variant_leaf_projection) return STATUS_OK;
    TRY(ARENA_ZEROS(p.arena, p.known_count, &p.is_stored));
    if (!find_stored(&p, *root)) return STATUS_OK;
    TRY(ARENA_ZEROS(p.arena, p.known_count, &p.is_read));
    Column *columns;
    uint32_t count = (*root)->column_count;
    TRY(ARENA_COPY(p.arena, (*root)->columns, count, &columns));
    for (uint32_t i = 0; i < count; i++) mark_read(&p, columns[i].id);
    TRY(push(&p, root, (RequestList){0}));
    return plan_keep_columns(p.builder, columns, count, root);
}

const Rule rule_read_variant_paths = {.name = "read_variant_paths", .order = RULE_AT_ROOT, .apply = read_variant_paths};
