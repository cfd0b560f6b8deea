/* expr/conditional.c: the nodes whose later arguments matter only on rows that earlier ones left undecided. */
#include "expr/compare.h"
#include "expr/node.h"
#include "vector/selection.h"

/* Three-valued AND or OR, accumulated term by term. */
typedef struct Junction {
    uint8_t decisive; /* the truth value that settles a row: 0 for AND, 1 for OR */
    uint8_t *open;    /* no term has settled the row */
    uint8_t *known;   /* no term has been NULL there */
    bool saw_nulls;
    uint32_t count;
} Junction;

static Status junction_begin(Arena *arena, bool decisive, uint32_t count, Junction *out) {
    *out = (Junction){.decisive = decisive, .count = count};
    TRY(ARENA_ARRAY(arena, count, &out->open));
    TRY(ARENA_ARRAY(arena, count, &out->known));
    memset(out->open, 1, count);
    memset(out->known, 1, count);
    return STATUS_OK;
}

/* The term's row i is the junction's row positions[i], or i when there is no list. */
static Status junction_add(Arena *arena, Junction *junction, const Vector *term, const uint32_t *positions) {
    Vector flat;
    TRY(vector_flatten(arena, term, &flat));
    const uint8_t *truth = flat.data, *valid = flat.valid;
    uint8_t *restrict open = junction->open, *restrict known = junction->known, decisive = junction->decisive;
    size_t count = flat.count;
    junction->saw_nulls |= valid != NULL;
    if (positions) {
        for (size_t i = 0; i < count; i++) {
            uint8_t has_value = !valid || valid[i];
            open[positions[i]] &= !has_value | (truth[i] != decisive);
            known[positions[i]] &= has_value;
        }
    } else if (valid) {
        for (size_t i = 0; i < count; i++) open[i] &= (valid[i] ^ 1) | (truth[i] != decisive);
        for (size_t i = 0; i < count; i++) known[i] &= valid[i];
    } else {
        for (size_t i = 0; i < count; i++) open[i] &= truth[i] != decisive;
    }
    return STATUS_OK;
}

static void junction_end(const Junction *junction, Vector *out) {
    uint8_t *restrict open = junction->open, *restrict known = junction->known, decisive = junction->decisive;
    for (size_t i = 0, count = junction->count; i < count; i++) {
        known[i] |= open[i] ^ 1;
        open[i] ^= decisive;
    }
    *out = (Vector){.type = type_of(TYPE_BOOLEAN), .kind = VECTOR_FLAT, .count = junction->count};
    out->data = open;
    out->valid = junction->saw_nulls ? known : NULL;
}

/* A guard that is NULL then keeps its row from the terms after it. */
static Status nulls_to_false(Arena *arena, Vector *term) {
    const uint8_t *truth;
    TRY(vector_truth(arena, term, &truth));
    *term = (Vector){.type = term->type, .kind = VECTOR_FLAT, .count = term->count, .data = (uint8_t *)truth};
    return STATUS_OK;
}

Status evaluate_junction(Node *node, const Input *input, Vector *out) {
    Arena *arena = input->arena;
    Junction junction;
    TRY(junction_begin(arena, node->expr->kind == EXPR_OR, input->count, &junction));
    uint32_t open_count = input->count;
    for (uint32_t i = 0; i < node->expr->arg_count && open_count; i++) {
        ArenaMark mark = arena_mark(arena);
        Input rows = *input;
        uint32_t *positions = NULL;
        /* While many rows are open, a harmless term is cheaper on all of them than gathered. */
        if (open_count < (node->args[i].expr->can_fail ? input->count : input->count / 4)) {
            TRY(ARENA_ARRAY(arena, input->count, &positions));
            TRY(input_narrow(input, positions, selection_from_mask(junction.open, input->count, positions), &rows));
        }
        Vector term;
        TRY(node_evaluate(&node->args[i], &rows, &term));
        if (node->is_condition) TRY(nulls_to_false(arena, &term));
        TRY(junction_add(arena, &junction, &term, positions));
        open_count = mask_count(junction.open, input->count);
        arena_rewind(arena, mark);
    }
    junction_end(&junction, out);
    return STATUS_OK;
}

Status evaluate_in(Node *node, const Input *input, Vector *out) {
    Arena *arena = input->arena;
    Vector value;
    TRY(node_evaluate(node->args, input, &value));
    if (node->set) return value_set_probe(arena, node->set, &value, out);
    Junction junction;
    TRY(vector_flatten(arena, &value, &value));
    TRY(junction_begin(arena, true, input->count, &junction));
    for (uint32_t i = 1; i < node->expr->arg_count; i++) {
        ArenaMark mark = arena_mark(arena);
        Vector item, equal;
        TRY(node_evaluate(&node->args[i], input, &item));
        TRY(compare_vectors(arena, COMPARE_EQUAL, &value, &item, &equal));
        TRY(junction_add(arena, &junction, &equal, NULL));
        arena_rewind(arena, mark);
    }
    junction_end(&junction, out);
    return STATUS_OK;
}

/* A result that is assembled from branches, each of which claims some of the rows still pending. */
typedef struct Branches {
    uint32_t *pending; /* positions in the input */
    uint32_t pending_count;
    uint32_t *claimed; /* by the latest branch */
    uint32_t claimed_count;
    uint32_t *origins; /* for each position: its row among the parts, end to end */
    LIST_OF(Vector) parts;
    uint32_t part_rows;
} Branches;

static Status branches_begin(const Input *input, Branches *out) {
    *out = (Branches){.pending_count = input->count};
    TRY(ARENA_ARRAY(input->arena, input->count, &out->pending));
    TRY(ARENA_ARRAY(input->arena, input->count, &out->claimed));
    TRY(ARENA_ARRAY(input->arena, input->count, &out->origins));
    for (uint32_t i = 0, count = input->count; i < count; i++) out->pending[i] = i;
    return STATUS_OK;
}

/* `mask` has a byte for each pending row; NULL claims them all. */
static void branches_claim(Branches *branches, const uint8_t *mask) {
    uint32_t *pending = branches->pending, *claimed = branches->claimed, claimed_count = 0, left_count = 0;
    for (uint32_t i = 0, count = branches->pending_count; i < count; i++) {
        uint32_t position = pending[i], is_claimed = !mask || mask[i];
        claimed[claimed_count] = pending[left_count] = position;
        claimed_count += is_claimed;
        left_count += !is_claimed;
    }
    branches->claimed_count = claimed_count;
    branches->pending_count = left_count;
}

/* `part` holds the values of the rows just claimed. */
static Status branches_add(const Input *input, Branches *branches, const Vector *part) {
    uint32_t first = branches->part_rows;
    branches->part_rows += part->count;
    for (uint32_t i = 0, count = branches->claimed_count; i < count; i++)
        branches->origins[branches->claimed[i]] = first + i;
    return LIST_PUSH(input->arena, &branches->parts, *part);
}

static Status branches_end(const Input *input, const Branches *branches, Vector *out) {
    assert(branches->parts.items);
    *out = branches->parts.items[0];
    if (branches->parts.count == 1) return STATUS_OK;
    TRY(vector_concat(input->arena, branches->parts.items, branches->parts.count, out));
    return vector_take(input->arena, out, branches->origins, input->count, out);
}

static Status claim_where_true(Node *condition, const Input *input, Branches *branches) {
    ArenaMark mark = arena_mark(input->arena);
    Input rows;
    Vector result;
    const uint8_t *truth;
    TRY(input_narrow(input, branches->pending, branches->pending_count, &rows));
    TRY(node_evaluate(condition, &rows, &result));
    TRY(vector_truth(input->arena, &result, &truth));
    branches_claim(branches, truth);
    arena_rewind(input->arena, mark);
    return STATUS_OK;
}

Status evaluate_case(Node *node, const Input *input, Vector *out) {
    Branches branches;
    TRY(branches_begin(input, &branches));
    for (uint32_t when = 0; branches.pending_count; when += 2) {
        bool is_else = when + 1 == node->expr->arg_count;
        if (is_else)
            branches_claim(&branches, NULL);
        else
            TRY(claim_where_true(&node->args[when], input, &branches));
        if (node->outcomes) {
            for (uint32_t i = 0; i < branches.claimed_count; i++) branches.origins[branches.claimed[i]] = when / 2;
        } else if (branches.claimed_count) {
            Input rows;
            Vector part;
            TRY(input_narrow(input, branches.claimed, branches.claimed_count, &rows));
            TRY(node_evaluate(&node->args[when + !is_else], &rows, &part));
            TRY(branches_add(input, &branches, &part));
        }
    }
    if (!node->outcomes) return branches_end(input, &branches, out);
    *out = (Vector){.type = node->expr->type, .kind = VECTOR_DICTIONARY, .count = input->count};
    out->codes = branches.origins;
    out->dictionary = node->outcomes;
    return STATUS_OK;
}

/* The first value is a part as it is, NULLs and all, so that it comes out untouched if no other supplies a row. */
Status evaluate_coalesce(Node *node, const Input *input, Vector *out) {
    const uint8_t *valid;
    TRY(node_evaluate(node->args, input, out));
    TRY(vector_validity(input->arena, out, &valid));
    if (!valid || !memchr(valid, 0, input->count)) return STATUS_OK;
    Branches branches;
    TRY(branches_begin(input, &branches));
    memcpy(branches.origins, branches.pending, input->count * sizeof *branches.origins);
    TRY(branches_add(input, &branches, out));
    branches_claim(&branches, valid);
    for (uint32_t i = 1; i < node->expr->arg_count && branches.pending_count; i++) {
        Input rows;
        Vector part;
        TRY(input_narrow(input, branches.pending, branches.pending_count, &rows));
        TRY(node_evaluate(&node->args[i], &rows, &part));
        if (part.kind == VECTOR_CONSTANT && vector_is_null(&part, 0)) continue;
        TRY(vector_validity(input->arena, &part, &valid));
        if (valid) {
            uint32_t *present;
            TRY(ARENA_ARRAY(input->arena, part.count, &present));
            TRY(vector_take(input->arena, &part, present, selection_from_mask(valid, part.count, present), &part));
        }
        branches_claim(&branches, valid);
        if (part.count) TRY(branches_add(input, &branches, &part));
    }
    return branches_end(input, &branches, out);
}
