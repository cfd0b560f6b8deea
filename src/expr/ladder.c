/* expr/ladder.c: the constants cut the values into steps, on each of which every comparison has one answer. A batch
 * searches only among the steps between its least and greatest value, so clustered data hardly searches at all. */
#include "expr/ladder.h"

#include <stdlib.h>

#include "vector/ordinals.h"

#define MIN_TERMS 8

struct Ladder {
    uint64_t *starts; /* of each step, as ordinals, from 0 */
    uint64_t *kept;   /* on each step */
    uint32_t step_count;
    uint64_t kept_for_null;
};

typedef struct Rung {
    const Expr *value;
    CompareOp op;
    const Value *constant;
    uint64_t ordinal, owners;
} Rung;

static bool read_rung(BitsTerm term, Rung *out) {
    const Expr *expr = term.expr;
    if (!expr || expr->kind != EXPR_COMPARE || expr->compare_op > COMPARE_GREATER_EQUAL) return false;
    bool is_mirrored = expr->args[0]->kind == EXPR_CONSTANT;
    const Expr *constant = expr->args[!is_mirrored];
    *out = (Rung){expr->args[is_mirrored], is_mirrored ? compare_op_mirror(expr->compare_op) : expr->compare_op,
                  &constant->constant, .owners = term.owners};
    return constant->kind == EXPR_CONSTANT && !constant->constant.is_null && type_has_ordinals(constant->type);
}

static bool holds(const Rung *rung, uint64_t ordinal) {
    switch (rung->op) {
    case COMPARE_EQUAL: return ordinal == rung->ordinal;
    case COMPARE_NOT_EQUAL: return ordinal != rung->ordinal;
    case COMPARE_LESS: return ordinal < rung->ordinal;
    case COMPARE_LESS_EQUAL: return ordinal <= rung->ordinal;
    case COMPARE_GREATER: return ordinal > rung->ordinal;
    default: return ordinal >= rung->ordinal;
    }
}

static int compare_ordinals(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static Status ladder_new(Arena *arena, Rung *rungs, uint32_t count, const Ladder **out) {
    Ladder ladder = {.kept_for_null = UINT64_MAX};
    uint32_t cut_count = 2 * count + 1;
    TRY(ARENA_ZEROS(arena, cut_count, &ladder.starts));
    TRY(ARENA_ARRAY(arena, cut_count, &ladder.kept));
    for (uint32_t i = 0; i < count; i++) {
        Vector constant;
        Ordinals ordinals;
        TRY(vector_constant(arena, rungs[i].constant, 1, &constant));
        TRY(ordinals_of(arena, &constant, &ordinals));
        ladder.starts[2 * i] = rungs[i].ordinal = *ordinals.words;
        ladder.starts[2 * i + 1] = rungs[i].ordinal + 1;
        ladder.kept_for_null &= ~rungs[i].owners;
    }
    qsort(ladder.starts, cut_count, sizeof *ladder.starts, compare_ordinals);
    for (uint32_t cut = 0; cut < cut_count; cut++) {
        uint64_t start = ladder.starts[cut], kept = UINT64_MAX;
        for (uint32_t i = 0; i < count; i++) kept &= holds(&rungs[i], start) ? UINT64_MAX : ~rungs[i].owners;
        if (ladder.step_count && kept == ladder.kept[ladder.step_count - 1]) continue;
        ladder.starts[ladder.step_count] = start;
        ladder.kept[ladder.step_count++] = kept;
    }
    return ARENA_COPY(arena, &ladder, 1, out);
}

Status ladder_take_terms(Arena *arena, BitsTermList *terms, uint32_t first, const Expr **value, const Ladder **out) {
    Rung rung;
    if (!read_rung(terms->items[first], &rung)) return STATUS_OK;
    *value = rung.value;
    LIST_OF(Rung) rungs = {0};
    for (uint32_t i = first; i < terms->count; i++)
        if (read_rung(terms->items[i], &rung) && expr_equal(rung.value, *value)) TRY(LIST_PUSH(arena, &rungs, rung));
    /* Even two are worth it where they save computing the value twice. */
    if (rungs.count < (expr_is_leaf(*value) ? MIN_TERMS : 2)) return STATUS_OK;
    for (uint32_t i = first; i < terms->count; i++)
        if (read_rung(terms->items[i], &rung) && expr_equal(rung.value, *value)) terms->items[i].expr = NULL;
    return ladder_new(arena, rungs.items, rungs.count, out);
}

static uint32_t step_of(const Ladder *ladder, uint64_t ordinal) {
    uint32_t step = 0;
    for (uint32_t span = ladder->step_count; span > 1; span -= span / 2)
        if (ladder->starts[step + span / 2] <= ordinal) step += span / 2;
    return step;
}

Status ladder_apply(const Ladder *ladder, Arena *scratch, const Vector *values, uint64_t *words) {
    Ordinals ordinals;
    size_t count = values->count;
    uint32_t *restrict steps;
    TRY(ordinals_of(scratch, values, &ordinals));
    TRY(ARENA_ZEROS(scratch, count, &steps));
    OrdinalRange range = ordinals_range(&ordinals, values->count);
    uint32_t first = step_of(ladder, MIN(range.min, range.max));
    const uint64_t *starts = ladder->starts + first, *kept = ladder->kept + first;
    for (uint32_t span = step_of(ladder, range.max) - first + 1; span > 1; span -= span / 2)
        for (size_t i = 0; i < count; i++)
            steps[i] += span / 2 & -(uint32_t)(starts[steps[i] + span / 2] <= ordinals.words[i]);
    for (size_t i = 0; i < count; i++)
        words[i] &= !ordinals.valid || ordinals.valid[i] ? kept[steps[i]] : ladder->kept_for_null;
    return STATUS_OK;
}
