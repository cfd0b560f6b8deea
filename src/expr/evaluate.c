/* expr/evaluate.c: the evaluator's tree walk, and its use of dictionaries.
 *
 * Kernels are dense: a subset of rows is gathered at the leaves, and nothing above them sees a selection.
 *
 * A subtree that depends on one column alone is evaluated once for each entry when that column comes as a
 * dictionary. The results form a new dictionary over the same codes, so the saving carries on into grouping. An entry
 * may belong to no row that reaches the subtree, so a failure there is not an error: the rows are evaluated instead. */
#include "expr/compare.h"
#include "expr/item_set.h"
#include "expr/node.h"
#include "vector/selection.h"

/* Shorter IN lists are faster as comparisons. */
#define SET_MIN_ITEMS 6

struct Evaluator {
    Node root;
    Error *error;
};

static bool is_long_constant_list(const Expr *expr) {
    if (expr->kind != EXPR_IN || expr->arg_count <= SET_MIN_ITEMS) return false;
    for (uint32_t i = 1; i < expr->arg_count; i++)
        if (expr->args[i]->kind != EXPR_CONSTANT) return false;
    return true;
}

static Status compile_set(Arena *arena, Node *node) {
    uint32_t count = node->expr->arg_count - 1;
    const Value **values;
    TRY(ARENA_ARRAY(arena, count, &values));
    for (uint32_t i = 0; i < count; i++) values[i] = &node->expr->args[i + 1]->constant;
    return value_set_new(arena, values, count, &node->set);
}

static Status compile_outcomes(Arena *arena, Node *node) {
    const Expr *expr = node->expr;
    uint32_t count = expr->arg_count / 2 + 1;
    Value *values;
    TRY(ARENA_ARRAY(arena, count, &values));
    for (uint32_t i = 0; i < count; i++) {
        const Expr *result = expr->args[MIN(2 * i + 1, expr->arg_count - 1)];
        if (result->kind != EXPR_CONSTANT) return STATUS_OK;
        values[i] = result->constant;
    }
    Dictionary outcomes = {.id = dictionary_new_id(), .row_count = UINT64_MAX};
    TRY(vector_from_values(arena, expr->type, values, count, &outcomes.values));
    return ARENA_COPY(arena, &outcomes, 1, &node->outcomes);
}

static const Node *find_sole_leaf(const Node *node, uint32_t arg_count) {
    if (expr_is_leaf(node->expr)) return node;
    if (node->expr->kind == EXPR_CALL && (node->expr->call.flags & FUNCTION_TAKES_VECTORS)) return NULL;
    const Node *leaf = NULL;
    for (uint32_t i = 0; i < arg_count; i++) {
        const Node *arg = &node->args[i];
        if (!arg->expr->has_columns) continue;
        if (!arg->sole_leaf || (leaf && !expr_equal(leaf->expr, arg->sole_leaf->expr))) return NULL;
        leaf = arg->sole_leaf;
    }
    return node->expr->is_volatile ? NULL : leaf;
}

void node_mark_condition(Node *node) {
    if (node->is_condition) return;
    node->is_condition = true;
    if (node->expr->kind != EXPR_AND && node->expr->kind != EXPR_OR) return;
    for (uint32_t i = 0; i < node->expr->arg_count; i++) node_mark_condition(&node->args[i]);
}

Status node_compile(const Compiler *compiler, const Expr *expr, Node *node) {
    Arena *arena = compiler->arena;
    node->expr = expr;
    uint32_t arg_count = expr->arg_count;
    if (expr->kind == EXPR_COLUMN) {
        node->position = column_position(compiler->layout, compiler->layout_count, expr->column.id);
        assert(node->position < compiler->layout_count);
    } else if (expr->kind == EXPR_CONSTANT) {
        TRY(vector_constant(arena, &expr->constant, 1, &node->constant));
    } else if (expr->kind == EXPR_CASE && !type_is_nested(expr->type)) {
        TRY(compile_outcomes(arena, node));
    } else if (expr->kind == EXPR_IN_SET) {
        node->set = expr->item_set->members;
    } else if (is_long_constant_list(expr)) {
        TRY(compile_set(arena, node));
        arg_count = 1;
    } else if (expr->kind == EXPR_CALL && (expr->call.flags & (FUNCTION_SEEKS_VALUE | FUNCTION_SEEKS_ELEMENTS))) {
        TRY(compile_membership(arena, node));
    }
    TRY(ARENA_ZEROS(arena, arg_count, &node->args));
    for (uint32_t i = 0; i < arg_count; i++) TRY(node_compile(compiler, expr->args[i], &node->args[i]));
    for (uint32_t i = 0; expr->kind == EXPR_CASE && i + 1 < arg_count; i += 2) node_mark_condition(&node->args[i]);
    for (uint32_t i = 0; expr->kind == EXPR_BITS && i < arg_count; i++) node_mark_condition(&node->args[i]);
    if (expr->kind == EXPR_BITS) TRY(compile_bits(compiler, node));
    if (expr->kind == EXPR_LAMBDA) TRY(compile_lambda(arena, node));
    node->sole_leaf = find_sole_leaf(node, arg_count);
    if (!node->sole_leaf || node->sole_leaf == node) return STATUS_OK;
    TRY(ARENA_NEW(arena, &node->entries));
    return arena_new_child(arena, &node->entries->arena);
}

Status evaluator_new(Arena *arena, Error *error, const Expr *expr, const Column *layout, uint32_t layout_count,
                     Evaluator **out) {
    TRY(ARENA_NEW(arena, out));
    (*out)->error = error;
    return node_compile(&(Compiler){arena, layout, layout_count}, expr, &(*out)->root);
}

static Status take_field(Arena *arena, const Vector *structs, uint32_t index, Vector *out) {
    Vector field = structs->children[index];
    if (structs->kind == VECTOR_CONSTANT) {
        TRY(vector_flatten(arena, &field, &field));
        field.kind = VECTOR_CONSTANT;
        field.count = structs->count;
    }
    *out = field;
    return STATUS_OK;
}

/* The leaf over all of the batch's rows. */
static Status find_leaf(const Node *leaf, const Input *input, Vector *out) {
    if (leaf->expr->kind == EXPR_COLUMN) {
        assert(input->batch->columns);
        *out = input->batch->columns[leaf->position];
        return STATUS_OK;
    }
    TRY(find_leaf(leaf->args, input, out));
    return take_field(input->arena, out, leaf->expr->field_index, out);
}

static Status take_input_rows(const Input *input, const Vector *vector, Vector *out) {
    if (input->rows) return vector_take(input->arena, vector, input->rows, input->count, out);
    return vector_slice(input->arena, vector, 0, input->count, out);
}

Status input_narrow(const Input *input, const uint32_t *positions, uint32_t count, Input *out) {
    Input narrow = *input;
    narrow.count = count;
    if (count < input->count && input->rows) {
        uint32_t *rows;
        TRY(ARENA_ARRAY(input->arena, count, &rows));
        selection_gather(input->rows, sizeof *rows, positions, count, rows);
        narrow.rows = rows;
    } else if (count < input->count) {
        narrow.rows = positions;
    }
    *out = narrow;
    return STATUS_OK;
}

static Status evaluate_is_null(Arena *arena, const Vector *operand, Vector *out) {
    const uint8_t *valid;
    uint32_t count = operand->count;
    TRY(vector_validity(arena, operand, &valid));
    TRY(vector_new(arena, type_of(TYPE_BOOLEAN), count, out));
    uint8_t *is_null = memset(out->data, 0, count);
    for (size_t i = 0; valid && i < count; i++) is_null[i] = valid[i] ^ 1;
    return STATUS_OK;
}

static Status evaluate_not(Arena *arena, const Vector *operand, Vector *out) {
    Vector flat;
    TRY(vector_flatten(arena, operand, &flat));
    TRY(vector_new(arena, flat.type, flat.count, out));
    out->valid = flat.valid;
    const uint8_t *truth = flat.data;
    uint8_t *opposite = out->data;
    for (size_t i = 0, count = flat.count; i < count; i++) opposite[i] = truth[i] ^ 1;
    return STATUS_OK;
}

static Status evaluate_operator(Node *node, const Input *input, Vector *out) {
    const Expr *expr = node->expr;
    Vector operand, other;
    TRY(node_evaluate(node->args, input, &operand));
    switch (expr->kind) {
    case EXPR_CAST:
        return cast_vector_in(expr->cast_zone, input->arena, input->error, &operand, expr->type, expr->cast_mode, out);
    case EXPR_FIELD: return take_field(input->arena, &operand, expr->field_index, out);
    case EXPR_IS_NULL: return evaluate_is_null(input->arena, &operand, out);
    case EXPR_NOT: return evaluate_not(input->arena, &operand, out);
    case EXPR_COMPARE:
        TRY(node_evaluate(&node->args[1], input, &other));
        return compare_vectors(input->arena, expr->compare_op, &operand, &other, out);
    default: UNREACHABLE();
    }
}

static Status evaluate_lenient(Node *node, const Input *input, Vector *out) {
    Status status = node_evaluate(node->args, input, out);
    /* Over a dictionary's entries, failing makes the caller try the rows, which may all succeed. */
    if (status == STATUS_OK || status == STATUS_MEMORY || status == STATUS_CANCELLED || input->entries) return status;
    error_clear(input->error);
    Value truth = value_boolean(true);
    return vector_constant(input->arena, &truth, input->count, out);
}

static Status evaluate_rows(Node *node, const Input *input, Vector *out) {
    switch (node->expr->kind) {
    case EXPR_CONSTANT:
        *out = node->constant;
        out->count = input->count;
        return STATUS_OK;
    case EXPR_CALL: return evaluate_call(node, input, out);
    case EXPR_LAMBDA: return evaluate_lambda(node, input, out);
    case EXPR_LENIENT: return evaluate_lenient(node, input, out);
    case EXPR_BITS: return evaluate_bits(node, input, out);
    case EXPR_IN:
    case EXPR_IN_SET: return evaluate_in(node, input, out);
    case EXPR_AND:
    case EXPR_OR: return evaluate_junction(node, input, out);
    case EXPR_CASE: return evaluate_case(node, input, out);
    case EXPR_COALESCE: return evaluate_coalesce(node, input, out);
    default: return evaluate_operator(node, input, out);
    }
}

static Status compute_entries(Node *node, Error *error, const Dictionary *source) {
    EntryResults *entries = node->entries;
    Input input = {.arena = entries->arena, .error = error, .entries = &source->values, .count = source->values.count};
    Vector *values = &entries->results.values;
    TRY(evaluate_rows(node, &input, values));
    TRY(vector_flatten(entries->arena, values, values));
    entries->results.id = dictionary_new_id();
    entries->results.row_count = source->row_count;
    return STATUS_OK;
}

/* Whether node->entries holds the results for this dictionary, computing them when that has become worthwhile. */
static bool entries_are_ready(Node *node, const Input *input, const Dictionary *source) {
    EntryResults *entries = node->entries;
    if (entries->source_id != source->id) {
        arena_reset(entries->arena);
        *entries = (EntryResults){.arena = entries->arena, .source_id = source->id};
    }
    entries->rows_seen += input->count;
    if (entries->state == ENTRIES_PENDING && dictionary_pays(source, entries->rows_seen)) {
        entries->state = compute_entries(node, input->error, source) == STATUS_OK ? ENTRIES_READY : ENTRIES_FAILED;
        if (entries->state == ENTRIES_FAILED) {
            error_clear(input->error);
            arena_destroy(entries->arena);
        }
    }
    return entries->state == ENTRIES_READY;
}

Status node_evaluate(Node *node, const Input *input, Vector *out) {
    if (node->sole_leaf == node) {
        if (!input->entries) TRY(find_leaf(node, input, out));
        return take_input_rows(input, input->entries ? input->entries : out, out);
    }
    if (node->sole_leaf && !input->entries) {
        TRY(find_leaf(node->sole_leaf, input, out));
        if (out->kind == VECTOR_DICTIONARY && entries_are_ready(node, input, out->dictionary)) {
            TRY(take_input_rows(input, out, out));
            out->type = node->expr->type;
            out->dictionary = &node->entries->results;
            if (!type_is_nested(out->type)) return STATUS_OK;
            return vector_take(input->arena, &out->dictionary->values, out->codes, out->count, out);
        }
    }
    Status status = evaluate_rows(node, input, out);
    if (status != STATUS_OK) error_locate(input->error, node->expr->span);
    return status;
}

Status evaluator_run(Evaluator *evaluator, Arena *scratch, const Batch *batch, const uint32_t *rows, uint32_t count,
                     Vector *out) {
    if (!count) return vector_from_values(scratch, evaluator->root.expr->type, NULL, 0, out);
    Input input = {.arena = scratch, .error = evaluator->error, .batch = batch, .rows = rows, .count = count};
    return node_evaluate(&evaluator->root, &input, out);
}

/* Narrow `input` to the rows on which the condition is true. Its rows are then `kept`, unless all were true. */
static Status select_rows(Node *node, Input *input, uint32_t *kept) {
    if (node->expr->kind == EXPR_AND && !node->sole_leaf) {
        for (uint32_t i = 0; i < node->expr->arg_count && input->count; i++)
            TRY(select_rows(&node->args[i], input, kept));
        return STATUS_OK;
    }
    ArenaMark mark = arena_mark(input->arena);
    Vector result;
    const uint8_t *truth;
    TRY(node_evaluate(node, input, &result));
    TRY(vector_truth(input->arena, &result, &truth));
    if (input->rows) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < input->count; i++) {
            kept[count] = input->rows[i];
            count += truth[i];
        }
        input->count = count;
        input->rows = kept;
    } else {
        uint32_t count = selection_from_mask(truth, input->count, kept);
        if (count < input->count) input->rows = kept;
        input->count = count;
    }
    arena_rewind(input->arena, mark);
    return STATUS_OK;
}

Status evaluator_select(Evaluator *evaluator, Arena *scratch, const Batch *batch, const uint32_t *rows, uint32_t count,
                        uint32_t *kept, uint32_t *kept_count) {
    Input input = {.arena = scratch, .error = evaluator->error, .batch = batch, .rows = rows, .count = count};
    node_mark_condition(&evaluator->root);
    if (count) TRY(select_rows(&evaluator->root, &input, kept));
    *kept_count = input.count;
    return STATUS_OK;
}

Status expr_evaluate_constant(Arena *arena, Error *error, const Expr *expr, Value *out) {
    if (expr->kind == EXPR_CONSTANT) {
        *out = expr->constant;
        return STATUS_OK;
    }
    Evaluator *evaluator;
    Vector result;
    TRY(evaluator_new(arena, error, expr, NULL, 0, &evaluator));
    TRY(evaluator_run(evaluator, arena, &(Batch){.row_count = 1}, NULL, 1, &result));
    return vector_get(arena, &result, 0, out);
}
