/* function/scalar/list_order.c: sorting lists, and treating them as sets. */
#include "function/row_order.h"
#include "function/scalar/families.h"
#include "function/scalar/lists.h"
#include "vector/hash.h"
#include "vector/selection.h"

/* Lists that lie end to end, and the rows of their elements, sorted within each. */
typedef struct Sorted {
    ListEntry *lists;
    Vector elements;
    RowOrder order;
    uint32_t *rows;
} Sorted;

static Status sort_lists(Arena *arena, const Vector *lists, RowOrder order, Sorted *out) {
    Vector compact;
    TRY(vector_compact_list(arena, lists, &compact));
    *out = (Sorted){.lists = compact.data, .order = order};
    TRY(vector_flatten(arena, compact.children, &out->elements));
    return rows_sort(arena, &(SortKeys){&out->elements, &order, 1}, out->lists, lists->count, &out->rows);
}

/* Whether the element at this place in the order equals the one before it. */
static bool repeats(const Sorted *sorted, uint32_t place) {
    return rows_compare(&(SortKeys){&sorted->elements, &sorted->order, 1}, sorted->rows[place - 1],
                        sorted->rows[place]) == 0;
}

enum { DESCENDING = 1, NULLS_FIRST = 2, GIVES_POSITIONS = 4 };

static Status sort_kernel(const ScalarCall *call, Vector *out) {
    int option = call_overload(call)->option;
    Sorted sorted;
    TRY(sort_lists(call->arena, &call->args[0], (RowOrder){option & DESCENDING, option & NULLS_FIRST}, &sorted));
    out->data = sorted.lists;
    if (!(option & GIVES_POSITIONS))
        return vector_take(call->arena, &sorted.elements, sorted.rows, sorted.elements.count, out->children);
    TRY(vector_new(call->arena, type_of(TYPE_BIGINT), sorted.elements.count, out->children));
    for (const ListEntry *list = sorted.lists; list < sorted.lists + out->count; list++)
        for (uint32_t i = list->offset; i < list->offset + list->length; i++)
            ((int64_t *)out->children->data)[i] = sorted.rows[i] - list->offset + 1;
    return STATUS_OK;
}

static Status prepare_sort(ScalarBinding *binding, Overload *chosen) {
    for (uint32_t i = 1; i < binding->arg_count; i++) {
        Value word;
        TRY(binding_constant(binding, i, &word));
        Str text = word.is_null ? STR("") : word.bytes;
        if (str_equal_nocase(text, STR("DESC")))
            chosen->option |= DESCENDING;
        else if (str_equal_nocase(text, STR("NULLS FIRST")))
            chosen->option |= NULLS_FIRST;
        else if (!str_equal_nocase(text, STR("ASC")) && !str_equal_nocase(text, STR("NULLS LAST")))
            return error_set(binding->error, STATUS_BIND,
                             "%s takes the constants 'ASC', 'DESC', 'NULLS FIRST' and 'NULLS LAST'", chosen->name);
    }
    return chosen->option & GIVES_POSITIONS ? type_list(binding->arena, type_of(TYPE_BIGINT), &binding->result)
                                            : STATUS_OK;
}

/* Spark's takes NULL for the least value. */
static Status prepare_sort_array(ScalarBinding *binding, Overload *chosen) {
    Value ascends = value_boolean(true);
    if (binding->arg_count > 1) TRY(binding_constant(binding, 1, &ascends));
    if (ascends.is_null)
        return error_set(binding->error, STATUS_BIND, "the direction of sort_array must be a constant");
    chosen->option = ascends.integer ? NULLS_FIRST : DESCENDING;
    return STATUS_OK;
}

/* Which lists a value is in, a bit for each; an operation is the set of such memberships that it keeps. */
enum { IN_FIRST = 1, IN_SECOND = 2, IN_BOTH = 3 };
#define KEEPS(membership) (1 << (membership))
#define KEEPS_ALL (KEEPS(IN_FIRST) | KEEPS(IN_SECOND) | KEEPS(IN_BOTH))

/* Each row's lists, joined; the results lie end to end. */
static Status join_lists(const ScalarCall *call, Vector *out) {
    if (call->arg_count == 1) return vector_compact_list(call->arena, call->args, out);
    TRY(vector_new(call->arena, call->args[0].type, call->row_count, out));
    return list_concat_kernel(call, out);
}

/* Lists up to this long are not sorted: comparing the hashes of all their pairs is faster. */
#define SHORT_LIST 24

/* As mark_kept, below. `keys` are the elements, and equal ones have equal hashes. */
static uint32_t mark_kept_by_hash(const SortKeys *keys, const uint64_t *hashes, ListEntry list, uint32_t first_length,
                                  int operation, uint8_t *kept) {
    uint32_t count = 0, boundary = list.offset + first_length, end = list.offset + list.length;
    uint32_t repeated = 0; /* a bit for each element */
    for (uint32_t i = list.offset; i < end; i++) {
        if ((repeated >> (i - list.offset) & 1) || vector_is_null(keys->columns, i)) continue;
        int membership = i < boundary ? IN_FIRST : IN_SECOND;
        for (uint32_t j = i + 1; j < end; j++) {
            if (hashes[j] != hashes[i] || rows_compare(keys, i, j) != 0) continue;
            repeated |= 1u << (j - list.offset);
            membership |= j < boundary ? IN_FIRST : IN_SECOND;
        }
        count += kept[i] = (operation & KEEPS(membership)) != 0;
    }
    return count;
}

/* Marks the first occurrence of each value that the operation keeps, and returns how many. NULL is never kept. */
static uint32_t mark_kept(const Sorted *sorted, ListEntry list, uint32_t first_length, int operation, uint8_t *kept) {
    uint32_t count = 0;
    for (uint32_t start = list.offset, end = start + 1, last = start + list.length; start < last; start = end++) {
        if (vector_is_null(&sorted->elements, sorted->rows[start])) break;
        while (end < last && repeats(sorted, end)) end++;
        uint32_t boundary = list.offset + first_length;
        int membership =
            (sorted->rows[start] < boundary ? IN_FIRST : 0) | (sorted->rows[end - 1] >= boundary ? IN_SECOND : 0);
        count += kept[sorted->rows[start]] = (operation & KEEPS(membership)) != 0;
    }
    return count;
}

/* The option is the operation. The result is the values that it keeps, or their number, or a test of that number. */
static Status set_kernel(const ScalarCall *call, Vector *out) {
    int operation = call_overload(call)->option;
    Vector joined;
    Sorted sorted;
    uint8_t *kept;
    TRY(join_lists(call, &joined));
    uint64_t *hashes = NULL;
    uint32_t longest = 0, *rows;
    for (uint32_t row = 0; row < out->count; row++)
        longest = MAX(longest, ((const ListEntry *)joined.data)[row].length);
    if (longest > SHORT_LIST) {
        TRY(sort_lists(call->arena, &joined, (RowOrder){0}, &sorted));
    } else {
        sorted = (Sorted){.lists = joined.data};
        TRY(vector_flatten(call->arena, joined.children, &sorted.elements));
        TRY(vectors_hash(call->arena, &sorted.elements, 1, sorted.elements.count, &hashes));
    }
    SortKeys keys = {&sorted.elements, &sorted.order, 1};
    TRY(ARENA_ZEROS(call->arena, sorted.elements.count, &kept));
    uint32_t total = 0;
    for (Row row = {.call = call, .out = out}; row.index < out->count; row.index++) {
        ListEntry list = sorted.lists[row.index];
        uint32_t first_length = row_list(&row, 0).length;
        uint32_t count = hashes ? mark_kept_by_hash(&keys, hashes, list, first_length, operation, kept)
                                : mark_kept(&sorted, list, first_length, operation, kept);
        if (out->type->id == TYPE_LIST)
            TRY(row_give_list(&row, (ListEntry){total, count}));
        else if (out->type->id == TYPE_BOOLEAN)
            TRY(row_give_integer(&row, operation == KEEPS(IN_BOTH) ? count > 0 : count == 0));
        else
            TRY(row_give_integer(&row, count));
        total += count;
    }
    if (out->type->id != TYPE_LIST) return STATUS_OK;
    TRY(ARENA_ARRAY(call->arena, sorted.elements.count, &rows));
    return vector_take(call->arena, joined.children, rows, selection_from_mask(kept, sorted.elements.count, rows),
                       out->children);
}

/* The usual test, of a column of lists against a few constants, needs no sorting. */
#define FEW_CONSTANTS 16

static Status has_all_kernel(const ScalarCall *call, Vector *out) {
    const Vector *wanted = &call->args[1];
    ListEntry items = *(const ListEntry *)wanted->data;
    if (wanted->kind != VECTOR_CONSTANT || items.length > FEW_CONSTANTS) return set_kernel(call, out);
    uint8_t *results = memset(out->data, true, out->count);
    for (uint32_t i = 0; i < items.length; i++) {
        Value item;
        Vector args[] = {call->args[0], *wanted};
        ScalarCall search = *call;
        uint32_t *found;
        TRY(vector_get(call->arena, wanted->children, items.offset + i, &item));
        if (item.is_null) continue;
        TRY(vector_constant(call->arena, &item, out->count, &args[1]));
        search.args = args;
        TRY(list_search(&search, &found));
        for (size_t row = 0; row < out->count; row++) results[row] &= found[row] != NO_ELEMENT;
    }
    return STATUS_OK;
}

static Status prepare_pair(ScalarBinding *binding, Overload *chosen) {
    const Type *result = binding->result;
    TRY(binding_unify(binding));
    if (chosen->result == TYPE_LIST) return STATUS_OK;
    binding->result = result;
    if (chosen->option == KEEPS(IN_BOTH))
        chosen->flags |= FUNCTION_SEEKS_ELEMENTS;
    else
        chosen->kernel = has_all_kernel;
    return STATUS_OK;
}

#define SORTS(how) TYPE_LIST, .kernel = sort_kernel, .option = (how), .flags = SAFE
#define SORT(how)                                                                                                      \
    OVERLOADS({{TYPE_LIST}, SORTS(how), .prepare = prepare_sort},                                                      \
              {{TYPE_LIST, TYPE_VARCHAR}, SORTS(how), .variadic = true, .prepare = prepare_sort})
#define OF_ONE(result) OVERLOADS({{TYPE_LIST}, (result), .kernel = set_kernel, .option = KEEPS_ALL, .flags = SAFE})
#define OF_TWO(result, operation)                                                                                      \
    OVERLOADS({{TYPE_LIST, TYPE_LIST},                                                                                 \
               (result),                                                                                               \
               .kernel = set_kernel,                                                                                   \
               .option = (operation),                                                                                  \
               .flags = SAFE,                                                                                          \
               .prepare = prepare_pair})

static const ScalarFunction functions[] = {
    {"list_sort", "array_sort array_sort_int array_sort_string", "list_sort(list[, 'DESC'][, 'NULLS FIRST'])",
     "The elements in order.", SORT(0)},
    {"list_reverse_sort", "array_reverse_sort", "list_reverse_sort(list[, 'NULLS FIRST'])",
     "The same from the greatest.", SORT(DESCENDING)},
    {"sort_array", NULL, "sort_array(list[, ascending])", "The same, taking NULL for the least value.",
     OVERLOADS({{TYPE_LIST}, SORTS(0), .prepare = prepare_sort_array},
               {{TYPE_LIST, TYPE_BOOLEAN}, SORTS(0), .prepare = prepare_sort_array})},
    {"list_grade_up", "array_grade_up grade_up", "list_grade_up(list[, 'DESC'][, 'NULLS FIRST'])",
     "The positions of the elements, in their order.", SORT(GIVES_POSITIONS)},
    {"list_distinct", "array_distinct array_distinct_int array_distinct_string", "list_distinct(list)",
     "The first occurrence of each value. It and the functions below leave out NULLs.", OF_ONE(TYPE_LIST)},
    {"list_unique", "array_unique", "list_unique(list)", "The number of distinct values.", OF_ONE(TYPE_UBIGINT)},
    {"list_intersect", "array_intersect", "list_intersect(a, b)", "The values that both have.",
     OF_TWO(TYPE_LIST, KEEPS(IN_BOTH))},
    {"array_union", "array_union_int array_union_string", "array_union(a, b)", "The values that either has.",
     OF_TWO(TYPE_LIST, KEEPS_ALL)},
    {"array_except", NULL, "array_except(a, b)", "The values that only `a` has.", OF_TWO(TYPE_LIST, KEEPS(IN_FIRST))},
    {"list_has_any", "array_has_any arrays_overlap", "list_has_any(a, b), a && b", "Whether they share a value.",
     OF_TWO(TYPE_BOOLEAN, KEEPS(IN_BOTH))},
    {"list_has_all", "array_has_all", "list_has_all(a, b), a @> b, b <@ a", "Whether `a` has every value of `b`.",
     OF_TWO(TYPE_BOOLEAN, KEEPS(IN_SECOND))},
};

const ScalarFamily list_order_functions = {"Sorting lists, and lists as sets", functions, COUNT_OF(functions)};
