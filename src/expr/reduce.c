/* expr/reduce.c: evaluating LAMBDA_REDUCE.
 *
 * All the rows take their first step together, then their second, and each drops out when its list ends. Steps take
 * turns with two arenas, so memory does not grow with their number. */
#include "expr/node.h"
#include "function/list_rows.h"

typedef struct Reduction {
    const Node *node;
    const Input *input;
    const Vector *args;
    const ListEntry *lists;
    uint32_t step;  /* how many elements each active row has had */
    uint32_t *rows; /* that are active */
    Vector values;  /* their accumulators */
    LIST_OF(Vector) results;
    uint32_t result_count;
    uint32_t *places; /* of each finished row among the results */
} Reduction;

/* The element at which each active row stands. */
static Status current_elements(const Reduction *r, Arena *arena, uint32_t count, Vector *out) {
    uint32_t *slots;
    TRY(ARENA_ARRAY(arena, count, &slots));
    for (size_t i = 0; i < count; i++) slots[i] = r->lists[r->rows[i]].offset + r->step;
    return vector_take(arena, r->args[0].children, slots, count, out);
}

static Status retire_finished(Reduction *r, Arena *arena) {
    uint32_t *finished, *going, finished_count = 0, going_count = 0;
    TRY(ARENA_ARRAY(arena, r->values.count, &finished));
    TRY(ARENA_ARRAY(arena, r->values.count, &going));
    for (uint32_t i = 0; i < r->values.count; i++) {
        uint32_t row = r->rows[i];
        bool is_finished = r->lists[row].length == r->step;
        r->places[row] = r->result_count + finished_count;
        finished[finished_count] = going[going_count] = i;
        r->rows[going_count] = row;
        finished_count += is_finished;
        going_count += !is_finished;
    }
    if (!finished_count) return STATUS_OK;
    Vector results;
    TRY(vector_take(arena, &r->values, finished, finished_count, &results));
    TRY(vector_copy(r->input->arena, &results, &results));
    TRY(LIST_PUSH(r->input->arena, &r->results, results));
    r->result_count += finished_count;
    return vector_take(arena, &r->values, going, going_count, &r->values);
}

static Status take_step(Reduction *r, Arena *arena) {
    const Expr *expr = r->node->expr;
    uint32_t count = r->values.count;
    Batch batch = {.column_count = lambda_column_count(expr), .row_count = count};
    TRY(ARENA_ARRAY(arena, batch.column_count, &batch.columns));
    Vector *column = batch.columns;
    *column++ = r->values;
    TRY(current_elements(r, arena, count, column++));
    Value position = {.type = type_of(TYPE_BIGINT), .integer = ++r->step};
    if (expr->lambda.parameter_count > 2) TRY(vector_constant(arena, &position, count, column++));
    for (uint32_t i = expr->lambda.first_capture; i < expr->arg_count; i++)
        TRY(vector_take(arena, &r->args[i], r->rows, count, column++));
    Input input = {.arena = arena, .error = r->input->error, .batch = &batch, .count = count};
    TRY(node_evaluate(r->node->body, &input, &r->values));
    return vector_copy(arena, &r->values, &r->values); /* it may borrow from the last step */
}

static Status take_steps(Reduction *r, Arena arenas[2]) {
    while (r->values.count) {
        Arena *arena = &arenas[r->step % 2];
        arena_reset(arena);
        TRY(retire_finished(r, arena));
        if (r->values.count) TRY(take_step(r, arena));
    }
    return STATUS_OK;
}

static Status start(Reduction *r, uint32_t count) {
    Arena *arena = r->input->arena;
    if (r->node->expr->lambda.first_capture > 1) return vector_take(arena, &r->args[1], r->rows, count, &r->values);
    for (uint32_t i = 0; i < count; i++) {
        if (r->lists[r->rows[i]].length) continue;
        error_hint(r->input->error, "Give it an initial value, as its last argument.");
        return error_set(r->input->error, STATUS_VALUE, "list_reduce cannot reduce an empty list");
    }
    TRY(current_elements(r, arena, count, &r->values));
    r->step++;
    return STATUS_OK;
}

Status evaluate_reduce(const Node *node, const Input *input, const Vector *args, Vector *out) {
    Arena *arena = input->arena;
    ListExtent extent;
    TRY(list_extent(arena, args, &extent));
    Reduction r = {.node = node, .input = input, .args = args, .lists = extent.lists};
    TRY(ARENA_ARRAY(arena, extent.row_count, &r.rows));
    TRY(ARENA_ZEROS(arena, extent.row_count, &r.places));
    uint32_t count = 0;
    for (uint32_t row = 0; row < extent.row_count; row++) {
        r.rows[count] = row;
        count += !vector_is_null(args, row);
    }
    if (count < extent.row_count) { /* The first result is then that of every NULL list. */
        TRY(vector_nulls(arena, node->expr->type, ++r.result_count, out));
        TRY(LIST_PUSH(arena, &r.results, *out));
    }
    TRY(start(&r, count));
    Arena arenas[2];
    for (size_t i = 0; i < 2; i++) arena_init(&arenas[i], arena->budget);
    Status status = take_steps(&r, arenas);
    for (size_t i = 0; i < 2; i++) arena_destroy(&arenas[i]);
    TRY(status);
    TRY(vector_concat(arena, r.results.items, r.results.count, out));
    return vector_take(arena, out, r.places, extent.row_count, out);
}
