#include "exec/join/key_summary.h"

#include "base/index.h"
#include "exec/join/membership.h"
#include "expr/lenient.h"
#include "vector/selection.h"

/* A longer list is slower to test than a bitmap or a Bloom filter, and hardly prunes more than the range. */
#define LIST_MAX_VALUES 48

/* Beyond these, the values' words take too much memory, and comparing wide values too much time. */
#define MEMBERS_MAX_ROWS ((size_t)4 << 20)
#define MEMBERS_WORKING_BYTES_PER_ROW 64
#define WIDE_RANGE_MAX_ROWS ((size_t)1 << 16)

typedef struct Digest {
    Arena *arena;
    size_t row_count; /* without NULLs */
    Value min, max;
    bool lacks_range;
    LIST_OF(Value) list; /* distinct; given up when it has outgrown its limit */
    HashIndex listed;
    Block *words;
} Digest;

struct KeySummary {
    const JoinFilter *filter;
    uint32_t list_limit;
    size_t members_max_rows;
    atomic_size_t row_count;
    Digest *digests; /* by slot; the first stands for all once sealed */
    uint32_t slot_count;
    const Membership *members; /* or NULL */
};

Status key_summary_new(const ExecContext *context, const JoinFilter *filter, KeySummary **out) {
    KeySummary summary = {filter, MIN(LIST_MAX_VALUES, context->settings->batch_size),
                          .slot_count = context->settings->threads};
    size_t affordable_rows = spill_working_bytes(context->spill) / MEMBERS_WORKING_BYTES_PER_ROW * summary.slot_count;
    summary.members_max_rows = MIN(MEMBERS_MAX_ROWS, affordable_rows);
    TRY(ARENA_ZEROS(context->arena, summary.slot_count, &summary.digests));
    for (Digest *digest = summary.digests; digest < summary.digests + summary.slot_count; digest++) {
        TRY(arena_new_child(context->arena, &digest->arena));
        TRY(arena_new_block(context->arena, &digest->words));
    }
    return ARENA_COPY(context->arena, &summary, 1, out);
}

static Status widen(Digest *digest, const Value *value) {
    if (!digest->min.type || value_compare(value, &digest->min) < 0)
        TRY(value_copy(digest->arena, value, &digest->min));
    if (!digest->max.type || value_compare(value, &digest->max) > 0)
        TRY(value_copy(digest->arena, value, &digest->max));
    return STATUS_OK;
}

static Status add_to_range(Digest *digest, const Vector *flat, uint64_t *words) {
    Value min = value_load(flat->type, flat->data, 0), max = min;
    if (type_is_narrow_integer(flat->type)) {
        OrdinalRange range = ordinals_range(&(Ordinals){words, NULL}, flat->count);
        min = ordinal_value(flat->type, range.min);
        max = ordinal_value(flat->type, range.max);
    } else {
        digest->lacks_range |= digest->row_count > WIDE_RANGE_MAX_ROWS;
        for (uint32_t i = 1; i < flat->count && !digest->lacks_range; i++) {
            Value value = value_load(flat->type, flat->data, i);
            if (value_compare(&value, &min) < 0) min = value;
            if (value_compare(&value, &max) > 0) max = value;
        }
    }
    TRY(widen(digest, &min));
    return widen(digest, &max);
}

static Status add_to_list(Digest *digest, Value value) {
    uint64_t hash = value_hash(&value);
    for (uint32_t cursor = 0, at; (at = hash_index_next(&digest->listed, hash, &cursor)) != INDEX_NONE;)
        if (!value_compare(&digest->list.items[at], &value)) return STATUS_OK;
    TRY(value_copy(digest->arena, &value, &value));
    TRY(hash_index_add(digest->arena, &digest->listed, hash, digest->list.count));
    return LIST_PUSH(digest->arena, &digest->list, value);
}

static bool wants_members(const KeySummary *summary) {
    return summary->filter->tests_members && summary->row_count <= summary->members_max_rows;
}

static Status drop_nulls(Arena *scratch, const Vector *values, Vector *out) {
    TRY(vector_flatten(scratch, values, out));
    if (!out->valid) return STATUS_OK;
    uint32_t *rows;
    TRY(ARENA_ARRAY(scratch, out->count, &rows));
    uint32_t count = selection_from_mask(out->valid, out->count, rows);
    out->valid = NULL;
    return vector_take(scratch, out, rows, count, out);
}

Status key_summary_add(KeySummary *summary, uint32_t slot, Arena *scratch, const Vector *values) {
    Digest *digest = &summary->digests[slot];
    Vector flat;
    uint64_t *words;
    TRY(drop_nulls(scratch, values, &flat));
    if (!flat.count) return STATUS_OK;
    TRY(membership_words(scratch, &flat, &words));
    TRY(add_to_range(digest, &flat, words));
    for (uint32_t i = 0; summary->filter->op == COMPARE_EQUAL && i < flat.count; i++) {
        if (digest->list.count > summary->list_limit) break;
        if (i && words[i] == words[i - 1] && type_is_narrow_integer(flat.type)) continue;
        TRY(add_to_list(digest, value_load(flat.type, flat.data, i)));
    }
    size_t held_bytes = digest->row_count * sizeof *words, bytes = held_bytes + flat.count * sizeof *words;
    digest->row_count += flat.count;
    summary->row_count += flat.count;
    if (!wants_members(summary)) {
        block_free(digest->words);
        return STATUS_OK;
    }
    if (bytes > digest->words->bytes) TRY(block_reserve(scratch->budget, digest->words, 2 * bytes, held_bytes));
    memcpy(digest->words->data + held_bytes, words, bytes - held_bytes);
    return STATUS_OK;
}

Status key_summary_seal(KeySummary *summary) {
    Digest *all = summary->digests, *end = all + summary->slot_count;
    WordList *lists;
    TRY(ARENA_ARRAY(all->arena, summary->slot_count, &lists));
    for (const Digest *digest = all; digest < end; digest++) {
        lists[digest - all] = (WordList){(uint64_t *)digest->words->data, digest->row_count};
        if (digest == all || !digest->row_count) continue;
        all->lacks_range |= digest->lacks_range;
        TRY(widen(all, &digest->min));
        TRY(widen(all, &digest->max));
        for (uint32_t i = 0; i < digest->list.count; i++) TRY(add_to_list(all, digest->list.items[i]));
    }
    all->row_count = summary->row_count;
    if (all->list.count > summary->list_limit && wants_members(summary))
        TRY(membership_new(all->arena, summary->filter->right->type, lists, summary->slot_count, &summary->members));
    for (Digest *digest = all; digest < end; digest++) block_free(digest->words);
    return STATUS_OK;
}

static Status add_comparison(Arena *arena, const Expr *left, CompareOp op, Value bound, ExprList *conditions) {
    const Expr *condition;
    TRY(expr_new_constant(arena, bound, &condition));
    TRY(expr_new_compare(arena, op, left, condition, &condition));
    return LIST_PUSH(arena, conditions, condition);
}

static Status add_list(Arena *arena, const Expr *left, const Digest *all, ExprList *conditions) {
    const Expr **args, *condition;
    TRY(ARENA_ARRAY(arena, all->list.count + 1, &args));
    args[0] = left;
    for (uint32_t i = 0; i < all->list.count; i++) TRY(expr_new_constant(arena, all->list.items[i], &args[i + 1]));
    Expr in = {.kind = EXPR_IN, .type = type_of(TYPE_BOOLEAN), .args = args, .arg_count = all->list.count + 1};
    TRY(expr_new(arena, &in, &condition));
    return LIST_PUSH(arena, conditions, condition);
}

static Status add_terms(const KeySummary *summary, Arena *arena, const Expr *left, ExprList *terms) {
    const Digest *all = summary->digests;
    CompareOp op = summary->filter->op;
    const Expr *term;
    if (op == COMPARE_EQUAL && all->list.count <= summary->list_limit) return add_list(arena, left, all, terms);
    if (!all->lacks_range && op != COMPARE_LESS && op != COMPARE_LESS_EQUAL)
        TRY(add_comparison(arena, left, op == COMPARE_EQUAL ? COMPARE_GREATER_EQUAL : op, all->min, terms));
    if (!all->lacks_range && op != COMPARE_GREATER && op != COMPARE_GREATER_EQUAL)
        TRY(add_comparison(arena, left, op == COMPARE_EQUAL ? COMPARE_LESS_EQUAL : op, all->max, terms));
    if (!summary->members) return STATUS_OK;
    TRY(membership_condition(arena, summary->members, left, &term));
    return LIST_PUSH(arena, terms, term);
}

Status key_summary_condition(const KeySummary *summary, Arena *arena, const Expr *left, const Expr **out) {
    if (!summary->digests->row_count) return expr_new_constant(arena, value_boolean(false), out);
    ExprList terms = {0};
    TRY(add_terms(summary, arena, left, &terms));
    TRY(expr_new_junction(arena, EXPR_AND, terms.items, terms.count, out));
    return expr_new_lenient(arena, *out, out);
}
