/* expr/membership.c: searching lists when one side of the search is the same in every row.
 *
 * That side is a constant, or what a scalar subquery gave. Its values are hashed once, and kept for as long as later
 * batches bring the same ones. Elements that come in a dictionary are looked up once for each entry. */
#include "expr/compare.h"
#include "expr/node.h"
#include "function/list_rows.h"
#include "vector/selection.h"

/* Up to this many are faster as comparisons. */
#define FEW_VALUES 4

struct Membership {
    Arena *arena;        /* for the values */
    const ValueSet *set; /* of those that are not NULL; NULL before there are any */
    Vector source;       /* a flat copy of them all */
    const Value **values;
    uint32_t value_count;
    Arena *entry_arena; /* for what follows */
    uint64_t dictionary_id, rows_seen;
    const uint8_t *entry_marks; /* or NULL */
};

Status compile_membership(Arena *arena, Node *node) {
    TRY(ARENA_NEW(arena, &node->membership));
    TRY(arena_new_child(arena, &node->membership->arena));
    return arena_new_child(arena, &node->membership->entry_arena);
}

/* Of flat vectors of one type. False may also mean that it would take long to tell. */
static bool look_alike(const Vector *a, const Vector *b) {
    Physical physical = a->type->physical;
    if (a->count != b->count || !a->valid != !b->valid || type_is_nested(a->type)) return false;
    if (a->valid && memcmp(a->valid, b->valid, a->count) != 0) return false;
    if (physical != PHYSICAL_STRING) return memcmp(a->data, b->data, a->count * physical_bytes(physical)) == 0;
    for (size_t i = 0; i < a->count; i++)
        if ((!a->valid || a->valid[i]) && !str_equal(((const Str *)a->data)[i], ((const Str *)b->data)[i]))
            return false;
    return true;
}

static Status remember_values(Membership *m, Arena *scratch, const Vector *values) {
    Vector flat;
    TRY(vector_flatten(scratch, values, &flat));
    if (m->set && look_alike(&m->source, &flat)) return STATUS_OK;
    arena_reset(m->arena);
    *m = (Membership){.arena = m->arena, .entry_arena = m->entry_arena};
    Value *value;
    TRY(vector_copy(m->arena, &flat, &m->source));
    TRY(ARENA_ARRAY(m->arena, flat.count, &value));
    TRY(ARENA_ARRAY(m->arena, flat.count, &m->values));
    for (uint32_t i = 0; i < flat.count; i++) {
        TRY(vector_get(m->arena, &m->source, i, value));
        if (!value->is_null) m->values[m->value_count++] = value++;
    }
    return value_set_new(m->arena, m->values, m->value_count, &m->set);
}

/* The mask of the candidates that are among the values. */
static Status mark_rows(const Membership *m, Arena *arena, const Vector *candidates, const uint8_t **out) {
    Vector found, value;
    if (m->value_count > FEW_VALUES) {
        TRY(value_set_probe(arena, m->set, candidates, &found));
        return vector_truth(arena, &found, out);
    }
    uint8_t *marks;
    TRY(ARENA_ZEROS(arena, candidates->count, &marks));
    for (uint32_t i = 0; i < m->value_count; i++) {
        TRY(vector_constant(arena, m->values[i], candidates->count, &value));
        TRY(compare_vectors(arena, COMPARE_EQUAL, candidates, &value, &found));
        TRY(vector_truth(arena, &found, out));
        const uint8_t *equal = *out;
        for (size_t row = 0, count = found.count; row < count; row++) marks[row] |= equal[row];
    }
    *out = marks;
    return STATUS_OK;
}

static Status mark(Membership *m, Arena *arena, const Vector *candidates, const uint8_t **out) {
    if (candidates->kind != VECTOR_DICTIONARY) return mark_rows(m, arena, candidates, out);
    const Dictionary *dictionary = candidates->dictionary;
    if (m->dictionary_id != dictionary->id) {
        arena_reset(m->entry_arena);
        m->dictionary_id = dictionary->id;
        m->rows_seen = 0;
        m->entry_marks = NULL;
    }
    m->rows_seen += candidates->count;
    if (!m->entry_marks && dictionary_pays(dictionary, m->rows_seen))
        TRY(mark_rows(m, m->entry_arena, &dictionary->values, &m->entry_marks));
    if (!m->entry_marks) return mark_rows(m, arena, candidates, out);
    uint8_t *marks;
    TRY(ARENA_ARRAY(arena, candidates->count, &marks));
    selection_gather(m->entry_marks, 1, candidates->codes, candidates->count, marks);
    *out = marks;
    return STATUS_OK;
}

/* Whether each list has one of the values. */
static Status search_lists(Membership *m, Arena *arena, const Vector *lists, Vector *out) {
    ListExtent extent;
    Vector compact, elements;
    TRY(list_extent(arena, lists, &extent));
    if (!list_extent_is_dense(&extent)) {
        TRY(vector_compact_list(arena, lists, &compact));
        lists = &compact;
        TRY(list_extent(arena, lists, &extent));
    }
    memset(out->data, 0, out->count);
    if (!extent.count) return STATUS_OK;
    const uint8_t *marks;
    TRY(vector_slice(arena, lists->children, extent.first, extent.count, &elements));
    TRY(mark(m, arena, &elements, &marks));
    return list_find_marked(arena, &extent, marks, out->data);
}

/* Whether every row that is not NULL has the very same elements, and some row does: `*out`. */
static bool find_sole_list(const Vector *lists, ListEntry *out) {
    const ListEntry *entries = lists->data;
    uint32_t row = 0, count = lists->kind == VECTOR_CONSTANT ? 1 : lists->count;
    while (row < count && vector_is_null(lists, row)) row++;
    if (row == count) return false;
    for (*out = entries[row]; row < count; row++)
        if ((entries[row].offset != out->offset || entries[row].length != out->length) && !vector_is_null(lists, row))
            return false;
    return true;
}

/* Which argument is the same in every row, if either is, and its values. */
static Status find_fixed_side(Arena *arena, const Vector args[2], bool second_is_list, uint32_t *side, Vector *values) {
    ListEntry list;
    *side = 1;
    if (!second_is_list && args[1].kind == VECTOR_CONSTANT && !vector_is_null(&args[1], 0))
        return vector_slice(arena, &args[1], 0, 1, values);
    if (!second_is_list || !find_sole_list(&args[1], &list)) {
        /* Whether NULL is in an empty list is known, which is for the function to say. */
        *side = find_sole_list(&args[0], &list) && list.length ? 0 : 2;
        if (*side == 2) return STATUS_OK;
    }
    return vector_slice(arena, args[*side].children, list.offset, list.length, values);
}

Status evaluate_membership(Node *node, const Input *input, const Vector args[2], bool *answered, Vector *out) {
    Membership *m = node->membership;
    Arena *arena = input->arena;
    bool second_is_list = node->expr->call.flags & FUNCTION_SEEKS_ELEMENTS;
    uint32_t side = 2;
    Vector values;
    if (args[0].kind != VECTOR_CONSTANT || args[1].kind != VECTOR_CONSTANT)
        TRY(find_fixed_side(arena, args, second_is_list, &side, &values));
    *answered = side < 2;
    if (!*answered) return STATUS_OK;
    TRY(remember_values(m, arena, &values));
    TRY(vector_new(arena, node->expr->type, input->count, out));
    if (side == 1 || second_is_list) {
        TRY(search_lists(m, arena, &args[!side], out));
    } else {
        const uint8_t *marks;
        TRY(mark(m, arena, &args[1], &marks));
        out->data = (uint8_t *)marks;
    }
    const uint8_t *valid[2];
    for (size_t i = 0; i < 2; i++) TRY(vector_validity(arena, &args[i], &valid[i]));
    TRY(mask_and(arena, valid[0], valid[1], input->count, valid));
    out->valid = (uint8_t *)valid[0];
    return STATUS_OK;
}
