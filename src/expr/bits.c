/* expr/bits.c: many conditions as one word a row, in little more time than one takes.
 *
 * Conditions are ANDs of terms, and each distinct term is evaluated once: where it is not true, it clears the bits of
 * all the conditions that have it. The terms on one column form a word of their own, which like any expression over one
 * column is computed once for each dictionary entry; a row then costs one look-up a column. Over plain values,
 * comparisons of one expression with constants become a search, and other terms are looked up eight at a time.
 *
 * That evaluates a term on rows that its guard would have turned away. If it fails there, the conditions are taken one
 * by one from then on. */
#include "expr/ladder.h"
#include "expr/node.h"

#define PLANE_TERMS 8

typedef struct Plane {
    Node terms[PLANE_TERMS];
    uint32_t count;
    uint64_t kept[1 << PLANE_TERMS]; /* by which of them are true */
} Plane;

typedef struct Search {
    Node value;
    const Ladder *ladder;
} Search;

struct BitsPlan {
    LIST_OF(Node *) parts; /* words to be ANDed, if the terms read several columns; or else: */
    LIST_OF(Search *) searches;
    LIST_OF(Plane *) planes;
    bool takes_one_by_one;
};

static Status list_terms(Arena *arena, const Expr *expr, BitsTermList *out) {
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        ExprList terms = {0};
        TRY(expr_split_conjuncts(arena, expr->args[i], &terms));
        for (uint32_t j = 0; j < terms.count; j++) {
            uint32_t at = 0;
            while (at < out->count && !expr_equal(out->items[at].expr, terms.items[j])) at++;
            if (at == out->count) TRY(LIST_PUSH(arena, out, (BitsTerm){terms.items[j], 0}));
            out->items[at].owners |= UINT64_C(1) << i;
        }
    }
    return STATUS_OK;
}

/* Whether it reads no leaf but `*leaf`, which is set to the first that is met if it is NULL. */
static bool reads_one_leaf(const Expr *expr, const Expr **leaf) {
    if (expr_is_leaf(expr)) return expr_equal(*leaf ? *leaf : (*leaf = expr), expr);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (!reads_one_leaf(expr->args[i], leaf)) return false;
    return true;
}

/* Number the terms by the one leaf that they read. Those that read several, or none, share a number. */
static Status group_terms(Arena *arena, const BitsTermList *terms, uint32_t **groups, uint32_t *group_count) {
    ExprList leaves = {0};
    TRY(ARENA_ZEROS(arena, terms->count, groups));
    for (uint32_t i = 0; i < terms->count; i++) {
        const Expr *leaf = NULL;
        if (!reads_one_leaf(terms->items[i].expr, &leaf)) leaf = NULL;
        uint32_t *group = &(*groups)[i];
        while (*group < leaves.count && leaves.items[*group] != leaf &&
               !(leaf && leaves.items[*group] && expr_equal(leaves.items[*group], leaf)))
            ++*group;
        if (*group == leaves.count) TRY(LIST_PUSH(arena, &leaves, leaf));
    }
    *group_count = leaves.count;
    return STATUS_OK;
}

static Status add_part(const Compiler *compiler, const Node *node, const BitsTermList *terms, const uint32_t *groups,
                       uint32_t group) {
    Arena *arena = compiler->arena;
    const Expr *conditions[64], *word;
    for (uint32_t bit = 0; bit < node->expr->arg_count; bit++) {
        ExprList own = {0};
        for (uint32_t i = 0; i < terms->count; i++)
            if (groups[i] == group && terms->items[i].owners >> bit & 1)
                TRY(LIST_PUSH(arena, &own, terms->items[i].expr));
        TRY(expr_new_junction(arena, EXPR_AND, own.items, own.count, &conditions[bit]));
    }
    Node *part;
    TRY(expr_new_bits(arena, conditions, node->expr->arg_count, &word));
    TRY(ARENA_NEW(arena, &part));
    TRY(node_compile(compiler, word, part));
    return LIST_PUSH(arena, &node->bits->parts, part);
}

static Status add_to_plane(const Compiler *compiler, BitsPlan *plan, BitsTerm term) {
    Plane *plane = plan->planes.count ? plan->planes.items[plan->planes.count - 1] : NULL;
    if (!plane || plane->count == PLANE_TERMS) {
        TRY(ARENA_NEW(compiler->arena, &plane));
        TRY(LIST_PUSH(compiler->arena, &plan->planes, plane));
        memset(plane->kept, 0xFF, sizeof plane->kept);
    }
    for (size_t truths = 0; truths < COUNT_OF(plane->kept); truths++)
        if (!(truths >> plane->count & 1)) plane->kept[truths] &= ~term.owners;
    return node_compile(compiler, term.expr, &plane->terms[plane->count++]);
}

static Status add_terms(const Compiler *compiler, BitsPlan *plan, BitsTermList *terms) {
    for (uint32_t i = 0; i < terms->count; i++) {
        const Expr *value;
        Search *search;
        const Ladder *ladder = NULL;
        if (terms->items[i].expr) TRY(ladder_take_terms(compiler->arena, terms, i, &value, &ladder));
        if (terms->items[i].expr) TRY(add_to_plane(compiler, plan, terms->items[i]));
        if (!ladder) continue;
        TRY(ARENA_COPY(compiler->arena, (&(Search){.ladder = ladder}), 1, &search));
        TRY(node_compile(compiler, value, &search->value));
        TRY(LIST_PUSH(compiler->arena, &plan->searches, search));
    }
    return STATUS_OK;
}

static bool is_true(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->constant.is_null && expr->constant.integer;
}

Status compile_bits(const Compiler *compiler, Node *node) {
    Arena *arena = compiler->arena;
    BitsTermList listed = {0}, terms = {0};
    uint32_t *groups, group_count;
    TRY(ARENA_NEW(arena, &node->bits));
    node->bits->takes_one_by_one = node->expr->is_volatile;
    if (node->bits->takes_one_by_one) return STATUS_OK;
    TRY(list_terms(arena, node->expr, &listed));
    for (uint32_t i = 0; i < listed.count; i++)
        if (!is_true(listed.items[i].expr)) TRY(LIST_PUSH(arena, &terms, listed.items[i]));
    TRY(group_terms(arena, &terms, &groups, &group_count));
    if (group_count <= 1) return add_terms(compiler, node->bits, &terms);
    for (uint32_t group = 0; group < group_count; group++) TRY(add_part(compiler, node, &terms, groups, group));
    return STATUS_OK;
}

static Status truth_of(Node *node, const Input *input, const uint8_t **out) {
    Vector result;
    TRY(node_evaluate(node, input, &result));
    return vector_truth(input->arena, &result, out);
}

static Status apply_part(Node *part, const Input *input, uint64_t *restrict words) {
    Vector own;
    TRY(node_evaluate(part, input, &own));
    const uint64_t *kept = vector_storage(&own)->data;
    size_t count = input->count;
    if (own.kind == VECTOR_DICTIONARY)
        for (size_t i = 0; i < count; i++) words[i] &= kept[own.codes[i]];
    else
        for (size_t i = 0, step = vector_step(&own); i < count; i++) words[i] &= kept[i * step];
    return STATUS_OK;
}

static Status apply_plane(Plane *plane, const Input *input, uint64_t *restrict words) {
    size_t count = input->count;
    uint8_t *restrict truths;
    TRY(ARENA_ZEROS(input->arena, count, &truths));
    for (uint32_t term = plane->count; term--;) {
        const uint8_t *truth;
        TRY(truth_of(&plane->terms[term], input, &truth));
        for (size_t i = 0; i < count; i++) truths[i] = (uint8_t)(2 * truths[i] + truth[i]);
    }
    for (size_t i = 0; i < count; i++) words[i] &= plane->kept[truths[i]];
    return STATUS_OK;
}

static Status take_together(const BitsPlan *plan, const Input *input, uint64_t *words) {
    for (uint32_t i = 0; i < plan->parts.count; i++) TRY(apply_part(plan->parts.items[i], input, words));
    for (uint32_t i = 0; i < plan->planes.count; i++) TRY(apply_plane(plan->planes.items[i], input, words));
    for (uint32_t i = 0; i < plan->searches.count; i++) {
        Vector values;
        TRY(node_evaluate(&plan->searches.items[i]->value, input, &values));
        TRY(ladder_apply(plan->searches.items[i]->ladder, input->arena, &values, words));
    }
    return STATUS_OK;
}

static Status take_one_by_one(const Node *node, const Input *input, uint64_t *restrict words) {
    memset(words, 0, input->count * sizeof *words);
    for (uint32_t bit = 0; bit < node->expr->arg_count; bit++) {
        const uint8_t *truth;
        TRY(truth_of(&node->args[bit], input, &truth));
        for (size_t i = 0, count = input->count; i < count; i++) words[i] |= (uint64_t)truth[i] << bit;
    }
    return STATUS_OK;
}

Status evaluate_bits(Node *node, const Input *input, Vector *out) {
    TRY(vector_new(input->arena, node->expr->type, input->count, out));
    uint64_t *words = out->data, all = UINT64_MAX >> (64 - node->expr->arg_count);
    if (node->bits->takes_one_by_one) return take_one_by_one(node, input, words);
    for (size_t i = 0, count = input->count; i < count; i++) words[i] = all;
    Status status = take_together(node->bits, input, words);
    if (status == STATUS_OK || status == STATUS_MEMORY || status == STATUS_CANCELLED) return status;
    error_clear(input->error);
    node->bits->takes_one_by_one = true;
    return take_one_by_one(node, input, words);
}
