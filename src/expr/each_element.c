/* expr/each_element.c: evaluating a lambda.
 *
 * The elements of all the rows are the rows of a batch for the body. They keep their dictionary, so a body that reads
 * nothing else is computed once for each entry. Lists may share their elements, as a constant one does, and so hold
 * far more than the input's size suggests: the body gets them in pieces, which may end in the middle of a list. */
#include "expr/node.h"
#include "function/list_rows.h"
#include "vector/selection.h"

#define PIECE_ELEMENTS 65536u

/* `element IS NOT NULL AND body`: as part of the body, the test too is made once for each dictionary entry. */
static Status guard_against_null(Arena *arena, const Column *element, const Expr **body) {
    const Expr *value, *is_null, *terms[] = {NULL, *body};
    const Type *boolean = type_of(TYPE_BOOLEAN);
    TRY(expr_new_column(arena, element, &value));
    TRY(expr_new(arena, &(Expr){.kind = EXPR_IS_NULL, .type = boolean, .args = &value, .arg_count = 1}, &is_null));
    TRY(expr_new(arena, &(Expr){.kind = EXPR_NOT, .type = boolean, .args = &is_null, .arg_count = 1}, &terms[0]));
    return expr_new_junction(arena, EXPR_AND, terms, 2, body);
}

Status compile_lambda(Arena *arena, Node *node) {
    const Expr *expr = node->expr, *body = expr->lambda.body;
    Column *layout;
    TRY(ARENA_ARRAY(arena, lambda_column_count(expr), &layout));
    for (uint32_t i = 0; i < lambda_column_count(expr); i++) layout[i] = (Column){.id = i};
    if (expr->lambda.op == LAMBDA_MATCH)
        TRY(guard_against_null(arena, &(Column){.type = type_element(expr->args[0]->type)}, &body));
    TRY(ARENA_NEW(arena, &node->body));
    TRY(node_compile(&(Compiler){arena, layout, lambda_column_count(expr)}, body, node->body));
    if (expr->lambda.op == LAMBDA_FILTER || expr->lambda.op == LAMBDA_MATCH) node_mark_condition(node->body);
    return STATUS_OK;
}

/* One evaluation of a lambda. */
typedef struct Walk {
    const Node *node;
    Arena *arena;
    Error *error;
    const Vector *args;
    ListExtent extent;
    uint32_t next_row, next_index; /* of the first element that no piece has had */
    uint32_t *lengths;             /* of the resulting lists */
    uint8_t *matches;
    LIST_OF(Vector) results; /* for each piece: the body's values, or the slots of the elements that it kept */
} Walk;

/* Consecutive elements of consecutive rows. */
typedef struct Piece {
    Arena *arena;
    uint32_t first_row;
    uint32_t skipped;     /* elements of that row, which earlier pieces had */
    const ListEntry *own; /* each row's part, in the child */
    ListExtent extent;    /* and among the piece's elements */
    uint32_t *slots;      /* of those in the child; NULL when they are the extent's stretch */
} Piece;

static Status next_piece(Walk *walk, Arena *arena, Piece *out) {
    *out = (Piece){arena, walk->next_row, walk->next_index, walk->extent.lists, walk->extent, NULL};
    if (walk->extent.is_exact && walk->extent.total <= PIECE_ELEMENTS) {
        walk->next_row = walk->extent.row_count;
        return STATUS_OK;
    }
    ListEntry *own, *parts;
    uint32_t room = MIN(walk->extent.row_count - walk->next_row, PIECE_ELEMENTS), count = 0, total = 0;
    TRY(ARENA_ARRAY(arena, room, &own));
    TRY(ARENA_ARRAY(arena, room, &parts));
    for (; count < room && total < PIECE_ELEMENTS; total += parts[count++].length) {
        ListEntry list = walk->extent.lists[walk->next_row];
        uint32_t left = list.length - walk->next_index, length = MIN(left, PIECE_ELEMENTS - total);
        own[count] = (ListEntry){list.offset + walk->next_index, length};
        parts[count] = (ListEntry){total, length};
        walk->next_row += length == left;
        walk->next_index = length == left ? 0 : walk->next_index + length;
    }
    out->own = own;
    out->extent = (ListExtent){parts, count, 0, total, total, true};
    return list_element_slots(arena, own, count, total, &out->slots);
}

static Status number_elements(const Piece *piece, const uint32_t *rows, Vector *out) {
    const ListExtent *extent = &piece->extent;
    TRY(vector_new(piece->arena, type_of(TYPE_BIGINT), extent->count, out));
    int64_t *positions = out->data;
    for (uint32_t i = 0; i < extent->count; i++)
        positions[i] = (int64_t)extent->first + i + 1 - extent->lists[rows[i] - piece->first_row].offset;
    for (uint32_t i = 0; piece->skipped && i < extent->lists[0].length; i++) positions[i] += piece->skipped;
    return STATUS_OK;
}

static Status evaluate_body(const Walk *walk, const Piece *piece, Vector *out) {
    const Expr *expr = walk->node->expr;
    const ListExtent *extent = &piece->extent;
    Arena *arena = piece->arena;
    Batch batch = {.column_count = lambda_column_count(expr), .row_count = extent->count};
    TRY(ARENA_ARRAY(arena, batch.column_count, &batch.columns));
    if (piece->slots)
        TRY(vector_take(arena, walk->args[0].children, piece->slots, extent->count, batch.columns));
    else
        TRY(vector_slice(arena, walk->args[0].children, extent->first, extent->count, batch.columns));
    if (batch.column_count > 1) {
        uint32_t *rows;
        TRY(list_element_rows(arena, piece->own, extent->row_count, extent->count, piece->first_row, &rows));
        if (expr->lambda.parameter_count > 1) TRY(number_elements(piece, rows, &batch.columns[1]));
        Vector *captures = batch.columns + expr->lambda.parameter_count;
        for (uint32_t i = expr->lambda.first_capture; i < expr->arg_count; i++)
            TRY(vector_take(arena, &walk->args[i], rows, extent->count, captures++));
    }
    Input input = {.arena = arena, .error = walk->error, .batch = &batch, .count = extent->count};
    return node_evaluate(walk->node->body, &input, out);
}

static Status keep_marked(const Walk *walk, const Piece *piece, const uint8_t *mask, Vector *out) {
    TRY(list_count_marked(piece->arena, &piece->extent, mask, walk->lengths + piece->first_row));
    TRY(vector_new(piece->arena, type_of(TYPE_UINTEGER), piece->extent.count, out));
    uint32_t *kept = out->data;
    out->count = selection_from_mask(mask, piece->extent.count, kept);
    for (uint32_t i = 0; i < out->count; i++)
        kept[i] = piece->slots ? piece->slots[kept[i]] : piece->extent.first + kept[i];
    return STATUS_OK;
}

static Status evaluate_piece(Walk *walk, const Piece *piece) {
    LambdaOp op = walk->node->expr->lambda.op;
    if (!piece->extent.count) return STATUS_OK;
    Vector result;
    TRY(evaluate_body(walk, piece, &result));
    if (op != LAMBDA_TRANSFORM) {
        const uint8_t *mask;
        TRY(vector_truth(piece->arena, &result, &mask));
        if (op == LAMBDA_MATCH)
            return list_find_marked(piece->arena, &piece->extent, mask, walk->matches + piece->first_row);
        TRY(keep_marked(walk, piece, mask, &result));
    }
    if (piece->arena != walk->arena) TRY(vector_copy(walk->arena, &result, &result));
    return LIST_PUSH(walk->arena, &walk->results, result);
}

static Status evaluate_pieces(Walk *walk, Arena *scratch) {
    bool is_small = walk->extent.total < PIECE_ELEMENTS && walk->extent.row_count <= PIECE_ELEMENTS;
    while (walk->next_row < walk->extent.row_count) {
        Piece piece;
        TRY(next_piece(walk, is_small ? walk->arena : scratch, &piece));
        TRY(evaluate_piece(walk, &piece));
        arena_reset(scratch);
    }
    return STATUS_OK;
}

static Status walk_elements(Walk *walk) {
    Arena scratch;
    arena_init(&scratch, walk->arena->budget);
    Status status = evaluate_pieces(walk, &scratch);
    arena_destroy(&scratch);
    return status;
}

static Status evaluate_match(Walk *walk, Vector *out) {
    const Expr *expr = walk->node->expr, *body = expr->lambda.body;
    walk->matches = memset(out->data, 0, out->count);
    /* Such a body may as well see the elements between the lists, which saves picking out the others. */
    bool is_harmless = lambda_column_count(expr) == 1 && !body->can_fail && !body->is_volatile;
    if (is_harmless && list_extent_is_dense(&walk->extent) && walk->extent.count <= PIECE_ELEMENTS)
        return evaluate_piece(walk, &(Piece){.arena = walk->arena, .extent = walk->extent});
    return walk_elements(walk);
}

static Status evaluate_lists(Walk *walk, Vector *out) {
    bool filters = walk->node->expr->lambda.op == LAMBDA_FILTER;
    if (filters)
        TRY(ARENA_ZEROS(walk->arena, out->count, &walk->lengths));
    else if (walk->extent.total > UINT32_MAX)
        return STATUS_MEMORY;
    TRY(walk_elements(walk));
    ListEntry *lists = out->data;
    for (uint32_t row = 0, offset = 0; row < out->count; offset += lists[row++].length)
        lists[row] = (ListEntry){offset, filters ? walk->lengths[row] : walk->extent.lists[row].length};
    Vector *elements = out->children;
    if (!walk->results.count) return vector_from_values(walk->arena, type_element(out->type), NULL, 0, elements);
    *elements = walk->results.items[0];
    if (walk->results.count > 1) TRY(vector_concat(walk->arena, walk->results.items, walk->results.count, elements));
    if (!filters) return STATUS_OK;
    return vector_take(walk->arena, walk->args[0].children, elements->data, elements->count, elements);
}

static Status evaluate_each(const Node *node, const Input *input, const Vector *args, Vector *out) {
    Walk walk = {.node = node, .arena = input->arena, .error = input->error, .args = args};
    TRY(list_extent(input->arena, args, &walk.extent));
    TRY(vector_new(input->arena, node->expr->type, args[0].count, out));
    const uint8_t *valid;
    TRY(vector_validity(input->arena, args, &valid));
    out->valid = (uint8_t *)valid;
    return (node->expr->lambda.op == LAMBDA_MATCH ? evaluate_match : evaluate_lists)(&walk, out);
}

Status evaluate_lambda(Node *node, const Input *input, Vector *out) {
    const Expr *expr = node->expr;
    Vector *args;
    TRY(ARENA_ARRAY(input->arena, expr->arg_count, &args));
    bool all_constant = !expr->lambda.body->is_volatile;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        TRY(node_evaluate(&node->args[i], input, &args[i]));
        all_constant &= args[i].kind == VECTOR_CONSTANT;
    }
    if (all_constant) args[0].count = 1;
    TRY((expr->lambda.op == LAMBDA_REDUCE ? evaluate_reduce : evaluate_each)(node, input, args, out));
    if (all_constant) out->kind = VECTOR_CONSTANT;
    out->count = input->count;
    return STATUS_OK;
}
