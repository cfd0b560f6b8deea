#include "exec/join/inputs.h"

#include "exec/projection.h"
#include "plan/properties.h"

/* A table that has outgrown its room is large, whatever the estimate says. */
#define OVERFLOW_MIN_BATCHES 1024

/* Tables may take memory until this many sixteenths of the query's room are left: every worker needs its working
 * bytes, a quarter in all, and its buffers. */
#define KEPT_SIXTEENTHS 7
#define SMALL_TABLE_SHARE 8 /* of the working bytes: dividing such a table would save nothing */

typedef struct Filler {
    JoinInputs *inputs;
    Worker *worker;
    uint32_t slot;
    Arena *scratch;
    Projection exprs;
    Scatter *scatter;     /* NULL until it is needed */
    uint64_t morsel, row; /* of the next left row */
} Filler;

static Status divide(JoinInputs *inputs) {
    uint64_t row_estimate = plan_row_estimate(inputs->shape->node->inputs[1]);
    if (inputs->table) row_estimate = MAX(row_estimate, (uint64_t)inputs->shape->batch_rows * OVERFLOW_MIN_BATCHES);
    Partitioning left = partitioning_for(&inputs->context, row_estimate), right = left;
    if (!inputs->shape->key_count) {
        /* Which right rows have found a match is known only to whoever has seen every left row. */
        left.bits = join_tracks_right(inputs->shape->join->kind) ? 0 : bit_width(inputs->context.settings->threads - 1);
        right.bits = 0;
    }
    TRY(spool_set_new(inputs->arena, left, &inputs->sides[SIDE_LEFT]));
    TRY(spool_set_new(inputs->arena, right, &inputs->sides[SIDE_RIGHT]));
    inputs->is_divided = true;
    return STATUS_OK;
}

static void end_reservation(void *resource) {
    JoinInputs *inputs = resource;
    budget_refund(inputs->arena->budget, inputs->reserved_bytes);
    inputs->reserved_bytes = 0;
}

static Status scatter(Filler *filler, Side side, const Batch *rows, const Vector *keys) {
    JoinInputs *inputs = filler->inputs;
    if (!filler->scatter) TRY(scatter_new(filler->worker, inputs->sides[side], &filler->scatter));
    return scatter_add(filler->scatter, rows, keys, inputs->shape->key_count);
}

static Status scatter_right(void *filler, const Batch *rows) {
    return scatter(filler, SIDE_RIGHT, rows, rows->columns);
}

static bool has_room(const JoinInputs *inputs) {
    size_t working_bytes = spill_working_bytes(inputs->context.spill),
           shared_bytes = spill_shared_bytes(inputs->context.spill);
    if (inputs->table_rows == 1 || inputs->table_bytes <= MIN(working_bytes / SMALL_TABLE_SHARE, shared_bytes))
        return true;
    return shared_bytes / inputs->context.settings->threads >= working_bytes / 8 * KEPT_SIXTEENTHS;
}

/* The last worker to leave a table that has been given up moves its rows. */
static Status add_to_table(Filler *filler, const Batch *rows) {
    JoinInputs *inputs = filler->inputs;
    RowBytes added;
    TRY(join_table_add(inputs->table, filler->slot, filler->scratch, rows, &added));
    size_t later_bytes = added.later + join_index_bytes(inputs->shape, rows->row_count);
    bool is_reserved = budget_charge(inputs->arena->budget, later_bytes);
    pthread_mutex_lock(&inputs->lock);
    inputs->reserved_bytes += is_reserved ? later_bytes : 0;
    inputs->table_bytes += added.held + later_bytes;
    inputs->table_rows += rows->row_count;
    Status status = inputs->is_divided || (is_reserved && has_room(inputs)) ? STATUS_OK : divide(inputs);
    bool moves_rows = !--inputs->adder_count && inputs->is_divided;
    pthread_mutex_unlock(&inputs->lock);
    if (!moves_rows) return status;
    end_reservation(inputs);
    TRY(build_rows_hand_over(&inputs->table->rows, scatter_right, filler));
    arena_destroy(inputs->table->arena);
    return STATUS_OK;
}

static Status fill_right(SinkLocal *local, const Batch *in, uint64_t morsel) {
    (void)morsel;
    Filler *filler = (Filler *)local;
    JoinInputs *inputs = filler->inputs;
    Batch rows;
    arena_reset(filler->scratch);
    TRY(projection_run(&filler->exprs, filler->scratch, in, &rows));
    TRY(join_drop_null_keys(inputs->shape, filler->scratch, &rows));
    if (rows.row_count < in->row_count) inputs->has_null_key = true;
    if (!rows.row_count) return STATUS_OK;
    pthread_mutex_lock(&inputs->lock);
    bool is_divided = inputs->is_divided;
    inputs->adder_count += !is_divided;
    pthread_mutex_unlock(&inputs->lock);
    return is_divided ? scatter_right(filler, &rows) : add_to_table(filler, &rows);
}

static Status add_tags(Filler *filler, uint64_t morsel, Batch *rows) {
    const JoinInputs *inputs = filler->inputs;
    Vector *columns;
    TRY(ARENA_ARRAY(filler->scratch, rows->column_count + 1, &columns));
    for (uint32_t i = 0; i < rows->column_count; i++) columns[i] = rows->columns[i];
    Vector *column = &columns[rows->column_count++];
    rows->columns = columns;
    TRY(vector_new(filler->scratch, type_of(TYPE_UBIGINT), rows->row_count, column));
    if (filler->morsel != morsel) filler->row = 0;
    filler->morsel = morsel;
    uint64_t *tags = column->data, step = inputs->shape->join->keeps == JOIN_KEEPS_ORDER;
    for (uint32_t i = 0; i < rows->row_count; i++, filler->row += step)
        tags[i] = morsel << inputs->tag_shift | filler->row;
    return STATUS_OK;
}

static Status fill_left(SinkLocal *local, const Batch *in, uint64_t morsel) {
    Filler *filler = (Filler *)local;
    Batch keys, rows = *in;
    arena_reset(filler->scratch);
    TRY(projection_run(&filler->exprs, filler->scratch, in, &keys));
    if (filler->inputs->shape->join->keeps) TRY(add_tags(filler, morsel, &rows));
    return scatter(filler, SIDE_LEFT, &rows, keys.columns);
}

static Status attach(JoinInputs *inputs, Side side, Worker *worker, uint32_t slot, SinkLocal **out) {
    const JoinShape *shape = inputs->shape;
    const ExprList *exprs = side == SIDE_LEFT ? &shape->left_exprs : &shape->right_exprs;
    uint32_t count = side == SIDE_LEFT ? shape->key_count : exprs->count;
    Filler filler = {.inputs = inputs, .worker = worker, .slot = slot};
    TRY(arena_new_child(worker->arena, &filler.scratch));
    TRY(projection_init(worker, exprs->items, count, shape->node->inputs[side], &filler.exprs));
    return ARENA_COPY(worker->arena, &filler, 1, (Filler **)out);
}

static Status attach_left(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    return attach((JoinInputs *)(sink - SIDE_LEFT), SIDE_LEFT, worker, slot, out);
}

static Status attach_right(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    return attach((JoinInputs *)(sink - SIDE_RIGHT), SIDE_RIGHT, worker, slot, out);
}

static Status finish(SinkLocal *local) {
    const Filler *filler = (const Filler *)local;
    return filler->scatter ? scatter_finish(filler->scatter) : STATUS_OK;
}

Status join_inputs_new(const ExecContext *context, const JoinShape *shape, JoinInputs **out) {
    static const SinkOps left_ops = {.attach = attach_left, .consume = fill_left, .finish = finish};
    static const SinkOps right_ops = {.attach = attach_right, .consume = fill_right, .finish = finish};
    bool is_planned = shape->join->method == JOIN_PARTITIONED;
    TRY(ARENA_NEW(context->arena, out));
    JoinInputs *inputs = *out;
    *inputs = (JoinInputs){
        .sinks = {{&left_ops}, {&right_ops}}, .shape = shape, .context = *context, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(arena_new_child(context->arena, &inputs->arena));
    TRY(arena_defer(context->arena, end_reservation, inputs));
    return is_planned ? divide(inputs)
                      : join_table_new(context->arena, shape, inputs->context.settings->threads, &inputs->table);
}

void join_inputs_end_right(JoinInputs *inputs) {
    end_reservation(inputs);
    inputs->table->has_null_key = inputs->has_null_key;
}

void join_inputs_expect_left(JoinInputs *inputs, uint64_t morsel_count) {
    inputs->tag_shift = 64 - bit_width(morsel_count | 1);
}

void join_inputs_release(JoinInputs *inputs) {
    if (inputs->table) arena_destroy(inputs->table->arena);
    for (size_t side = 0; inputs->is_divided && side < 2; side++)
        for (uint32_t i = 0; i < inputs->sides[side]->count; i++) spool_clear(&inputs->sides[side]->spools[i]);
}
