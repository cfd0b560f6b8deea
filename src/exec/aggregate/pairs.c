#include "exec/aggregate/pairs.h"

#include "expr/element.h"
#include "vector/product.h"
#include "vector/selection.h"

typedef struct PairSource {
    Pairs pairs;
    const AggregateLayout *layout;
    Error *error;
    Arena *batch_arena;
    Evaluator **evaluators;  /* by expression */
    Evaluator ***values;     /* by DISTINCT table and argument */
    Product **products;      /* by pass; NULL for one without elements */
    IndexList read_by_pairs; /* the input's columns that are read together with an element */
    /* Of the batch: */
    const Batch *in;
    Vector *by_row; /* each expression's values; without a type where they are not to be had */
    bool is_in_pass;
    Batch paired; /* the input's columns and then the elements; those that are not set have no type */
} PairSource;

typedef struct Compiling {
    PairSource *source;
    Worker *worker;
    ColumnList columns; /* of `paired` */
    ColumnList read;
} Compiling;

static Status compile(Compiling *compiling, const Expr *expr, Evaluator **out) {
    Arena *arena = compiling->worker->arena;
    if (expr->has_elements) {
        TRY(expr_read_elements(arena, &compiling->source->layout->elements, &expr));
        TRY(expr_collect_columns(arena, expr, &compiling->read));
    }
    return evaluator_new(arena, compiling->worker->error, expr, compiling->columns.items, compiling->columns.count,
                         out);
}

static Status compile_all(Compiling *compiling, const Expr *const *exprs, uint32_t count, Evaluator ***out) {
    TRY(ARENA_ARRAY(compiling->worker->arena, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(compile(compiling, exprs[i], &(*out)[i]));
    return STATUS_OK;
}

static Status compile_layout(PairSource *source, Worker *worker) {
    const AggregateLayout *layout = source->layout;
    const Plan *input = layout->node->inputs[0];
    Arena *arena = worker->arena;
    Compiling compiling = {source, worker, .columns = {input->columns, input->column_count, input->column_count}};
    for (uint32_t i = 0; i < layout->elements.count; i++) {
        Column column;
        TRY(element_column(arena, layout->elements.items[i], &column));
        TRY(LIST_PUSH(arena, &compiling.columns, column));
    }
    TRY(compile_all(&compiling, layout->exprs.items, layout->exprs.count, &source->evaluators));
    TRY(ARENA_ARRAY(arena, layout->table_count, &source->values));
    for (uint32_t i = 0; i < layout->table_count; i++)
        TRY(compile_all(&compiling, layout->tables[i].plan->args, layout->tables[i].plan->arg_count,
                        &source->values[i]));
    for (uint32_t i = 0; i < compiling.read.count; i++) {
        uint32_t position = column_position(input->columns, input->column_count, compiling.read.items[i].id);
        if (position < input->column_count) TRY(LIST_PUSH(arena, &source->read_by_pairs, position));
    }
    source->paired.column_count = compiling.columns.count;
    return ARENA_ZEROS(arena, compiling.columns.count, &source->paired.columns);
}

static Status new_product(const AggregateLayout *layout, const Pass *pass, Worker *worker, Product **out) {
    bool *pads;
    TRY(ARENA_ARRAY(worker->arena, pass->elements.count, &pads));
    for (uint32_t i = 0; i < pass->elements.count; i++) {
        uint32_t element = pass->elements.items[i];
        pads[i] = element < layout->key_element_count && !layout->elements.items[element]->element.skips_null_list;
    }
    return product_new(worker->arena, pads, pass->elements.count, worker->batch_rows, out);
}

Status pairs_new(const AggregateLayout *layout, Worker *worker, Pairs **out) {
    Arena *arena = worker->arena;
    PairSource source = {.layout = layout, .error = worker->error};
    TRY(arena_new_child(arena, &source.batch_arena));
    TRY(arena_new_child(arena, &source.pairs.scratch));
    TRY(compile_layout(&source, worker));
    TRY(ARENA_ARRAY(arena, layout->exprs.count, &source.by_row));
    TRY(ARENA_ZEROS(arena, layout->passes.count, &source.products));
    for (uint32_t i = 0; i < layout->passes.count; i++)
        if (layout->passes.items[i].elements.count)
            TRY(new_product(layout, &layout->passes.items[i], worker, &source.products[i]));
    return ARENA_COPY(arena, &source, 1, (PairSource **)out);
}

static Status evaluate_rows(const PairSource *source, uint32_t expr, Vector *out) {
    return evaluator_run(source->evaluators[expr], source->batch_arena, source->in, NULL, source->in->row_count, out);
}

Status pairs_start(Pairs *pairs, const Batch *in) {
    PairSource *source = (PairSource *)pairs;
    const AggregateLayout *layout = source->layout;
    arena_reset(source->batch_arena);
    source->in = in;
    for (uint32_t i = 0; i < layout->exprs.count; i++) {
        Status status =
            layout->exprs.items[i]->has_elements ? STATUS_DONE : evaluate_rows(source, i, &source->by_row[i]);
        if (status == STATUS_OK) continue;
        if (!layout->elements.count || status == STATUS_MEMORY) return status;
        if (status != STATUS_DONE) error_clear(source->error);
        source->by_row[i].type = NULL;
    }
    return STATUS_OK;
}

static Status start_product(PairSource *source, const Pass *pass, Product *product) {
    Vector *lists;
    TRY(ARENA_ARRAY(source->batch_arena, pass->elements.count, &lists));
    for (uint32_t i = 0; i < pass->elements.count; i++) {
        uint32_t expr = source->layout->lists.items[pass->elements.items[i]];
        lists[i] = source->by_row[expr];
        if (!lists[i].type) TRY(evaluate_rows(source, expr, &lists[i]));
    }
    return product_start(product, source->batch_arena, lists);
}

/* A call can read the element of a key that the pass's sets lack, and it is then NULL, as the key is. */
static Status fill_paired(PairSource *source, const Pass *pass, const Vector *elements) {
    const Pairs *pairs = &source->pairs;
    const AggregateLayout *layout = source->layout;
    Vector *columns = source->paired.columns, *own = columns + source->paired.column_count - layout->elements.count;
    source->paired.row_count = pairs->count;
    for (uint32_t i = 0; i < source->read_by_pairs.count; i++) {
        uint32_t position = source->read_by_pairs.items[i];
        columns[position] = source->in->columns[position];
        if (pairs->rows)
            TRY(vector_take(pairs->scratch, &columns[position], pairs->rows, pairs->count, &columns[position]));
    }
    for (uint32_t i = layout->key_element_count; i < layout->elements.count; i++) own[i].type = NULL;
    for (uint32_t i = 0; i < layout->key_element_count; i++)
        if (!(pass->key_elements >> i & 1))
            TRY(vector_nulls(pairs->scratch, layout->elements.items[i]->type, pairs->count, &own[i]));
    for (uint32_t i = 0; elements && i < pass->elements.count; i++) own[pass->elements.items[i]] = elements[i];
    return STATUS_OK;
}

Status pairs_next(Pairs *pairs, uint32_t index) {
    PairSource *source = (PairSource *)pairs;
    const Pass *pass = &source->layout->passes.items[index];
    Product *product = source->products[index];
    Combinations combinations = {.count = source->in->row_count};
    Status status = source->is_in_pass ? STATUS_DONE : STATUS_OK;
    if (product && !source->is_in_pass) TRY(start_product(source, pass, product));
    if (product) status = product_next(product, &combinations);
    source->is_in_pass = status == STATUS_OK;
    TRY(status);
    arena_reset(pairs->scratch);
    pairs->count = combinations.count;
    pairs->rows = combinations.rows;
    return pairs->count ? fill_paired(source, pass, combinations.elements) : STATUS_OK;
}

/* The rows of the listed pairs, or of all if there is no list. */
static Status rows_of(const Pairs *pairs, const uint32_t *listed, uint32_t count, const uint32_t **out) {
    *out = listed ? listed : pairs->rows;
    if (!listed || !pairs->rows) return STATUS_OK;
    uint32_t *rows;
    TRY(ARENA_ARRAY(pairs->scratch, count, &rows));
    selection_gather(pairs->rows, sizeof *rows, listed, count, rows);
    *out = rows;
    return STATUS_OK;
}

Status pairs_narrow(Pairs *pairs, const uint32_t *listed, uint32_t count) {
    Batch *paired = &((PairSource *)pairs)->paired;
    const uint32_t *rows;
    TRY(rows_of(pairs, listed, count, &rows));
    pairs->rows = rows;
    pairs->count = paired->row_count = count;
    for (Vector *column = paired->columns; column < paired->columns + paired->column_count; column++)
        if (column->type) TRY(vector_take(pairs->scratch, column, listed, count, column));
    return STATUS_OK;
}

/* For the listed pairs, whose rows are `rows`. */
static Status evaluate_pairs(const PairSource *source, const Expr *expr, Evaluator *evaluator, const uint32_t *listed,
                             const uint32_t *rows, uint32_t count, Vector *out) {
    Arena *scratch = source->pairs.scratch;
    return expr->has_elements ? evaluator_run(evaluator, scratch, &source->paired, listed, count, out)
                              : evaluator_run(evaluator, scratch, source->in, rows, count, out);
}

Status pairs_evaluate(Pairs *pairs, uint32_t expr, Vector *out) {
    const PairSource *source = (const PairSource *)pairs;
    *out = source->by_row[expr];
    if (out->type) return pairs->rows ? vector_take(pairs->scratch, out, pairs->rows, pairs->count, out) : STATUS_OK;
    return evaluate_pairs(source, source->layout->exprs.items[expr], source->evaluators[expr], NULL, pairs->rows,
                          pairs->count, out);
}

Status pairs_evaluate_inputs(Pairs *pairs, const IndexList *exprs, GroupedRows *out) {
    const PairSource *source = (const PairSource *)pairs;
    Vector *inputs;
    bool are_by_row = true;
    TRY(ARENA_ARRAY(pairs->scratch, exprs->count, &inputs));
    for (uint32_t i = 0; i < exprs->count; i++) {
        inputs[i] = source->by_row[exprs->items[i]];
        are_by_row &= inputs[i].type != NULL;
    }
    for (uint32_t i = 0; !are_by_row && i < exprs->count; i++) TRY(pairs_evaluate(pairs, exprs->items[i], &inputs[i]));
    *out = (GroupedRows){.inputs = inputs, .rows = are_by_row ? pairs->rows : NULL, .count = pairs->count};
    return STATUS_OK;
}

Status pairs_evaluate_values(Pairs *pairs, uint32_t table, const uint32_t *listed, uint32_t count, const Vector **out) {
    const PairSource *source = (const PairSource *)pairs;
    const DistinctTable *plan = source->layout->tables[table].plan;
    const uint32_t *rows;
    Vector *values;
    TRY(rows_of(pairs, listed, count, &rows));
    TRY(ARENA_ARRAY(pairs->scratch, plan->arg_count, &values));
    *out = values;
    for (uint32_t i = 0; i < plan->arg_count; i++)
        TRY(evaluate_pairs(source, plan->args[i], source->values[table][i], listed, rows, count, &values[i]));
    return STATUS_OK;
}
