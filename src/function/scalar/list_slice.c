/* function/scalar/list_slice.c: parts of lists and strings. Without a step, a part shares its list's elements. */
#include "function/scalar/families.h"
#include "function/scalar/strings.h"

/* The part of a sequence that two bounds select. Both are included, and negative ones count from the end. */
static ListEntry slice_between(int64_t from, int64_t to, int64_t length) {
    from = from < 0 ? from + length : from - 1;
    to = to < 0 ? to + length + 1 : to;
    from = MAX(0, MIN(from, length));
    to = MAX(from, MIN(to, length));
    return (ListEntry){(uint32_t)from, (uint32_t)(to - from)};
}

static ListEntry slice_of(const Row *row, int64_t length) {
    return slice_between(row_bigint(row, 1), row_bigint(row, 2), length);
}

static Status slice_list_row(const Row *row) {
    ListEntry list = row_list(row, 0), slice = slice_of(row, list.length);
    return row_give_list(row, (ListEntry){list.offset + slice.offset, slice.length});
}

static Status slice_list_kernel(const ScalarCall *call, Vector *out) {
    out->children = call->args[0].children;
    return for_each_row(call, slice_list_row, out);
}

/* Spark's: a start and a length. */
static Status slice_by_length_row(const Row *row) {
    ListEntry list = row_list(row, 0);
    int64_t start = row_bigint(row, 1), length = row_bigint(row, 2);
    if (!start || length < 0) return row_fail(row, start ? "negative length" : "a start of 0");
    start = start < 0 ? start + list.length : start - 1;
    if (start < 0 || start > list.length) start = list.length;
    return row_give_list(row, (ListEntry){list.offset + (uint32_t)start, (uint32_t)MIN(length, list.length - start)});
}

/* Pinot's: from 0, and without the end. */
static Status slice_from_zero_row(const Row *row) {
    ListEntry list = row_list(row, 0);
    int64_t from = row_bigint(row, 1), to = row_bigint(row, 2);
    if (from < 0 || to < from) return row_fail(row, from < 0 ? "negative start" : "an end before the start");
    from = MIN(from, list.length);
    return row_give_list(row, (ListEntry){list.offset + (uint32_t)from, (uint32_t)(MIN(to, list.length) - from)});
}

/* The overload's `row` gives a part of the list. */
static Status sublist_kernel(const ScalarCall *call, Vector *out) {
    out->children = call->args[0].children;
    return row_kernel(call, out);
}

/* A negative step goes from the first bound down to the second. */
static Status slice_by_step_kernel(const ScalarCall *call, Vector *out) {
    LIST_OF(uint32_t) picks = {0};
    for (Row row = {.call = call, .out = out}; row.index < out->count; row.index++) {
        ListEntry list = row_list(&row, 0);
        int64_t step = row_bigint(&row, 3);
        ListEntry part = slice_between(row_bigint(&row, 1 + (step < 0)), row_bigint(&row, 2 - (step < 0)), list.length);
        if (!step && part.length) return row_fail(&row, "a step of 0");
        uint32_t first = picks.count, offset = list.offset + part.offset;
        for (uint64_t i = 0; i < part.length; i += (uint64_t)integer_magnitude(step))
            TRY(LIST_PUSH(call->arena, &picks, offset + (uint32_t)(step > 0 ? i : part.length - 1 - i)));
        TRY(row_give_list(&row, (ListEntry){first, picks.count - first}));
    }
    return vector_take(call->arena, call->args[0].children, picks.items, picks.count, out->children);
}

static Status slice_string_row(const Row *row) {
    Str text = row_text(row, 0);
    bool is_blob = row_type(row, 0)->id == TYPE_BLOB;
    ListEntry slice = slice_of(row, (int64_t)(is_blob ? text.len : characters_count(text)));
    if (is_blob) return row_give_text(row, str_slice(text, slice.offset, (size_t)slice.offset + slice.length));
    return row_give_text(row, text_substring(text, (int64_t)slice.offset + 1, slice.length));
}

#define SUBLIST(function)                                                                                              \
    OVERLOADS({{TYPE_LIST, TYPE_BIGINT, TYPE_BIGINT}, TYPE_LIST, .kernel = sublist_kernel, .row = (function)})

static const ScalarFunction functions[] = {
    {"array_slice", "list_slice", "list[from:to[:step]]",
     "The elements, characters or bytes between two positions, both included. A list may have a step, and with a "
     "negative one it is read backwards.",
     OVERLOADS({{TYPE_LIST, TYPE_BIGINT, TYPE_BIGINT}, TYPE_LIST, .kernel = slice_list_kernel, .flags = SAFE},
               {{TYPE_LIST, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_LIST, .kernel = slice_by_step_kernel},
               {{EACH, TYPE_BIGINT, TYPE_BIGINT}, EACH, .each = STRING_TYPES, .row = slice_string_row, .flags = SAFE})},
    {"slice", NULL, "slice(list, start, length)", "That many elements, from a position or one from the end.",
     SUBLIST(slice_by_length_row)},
    {"array_slice_int", "array_slice_long array_slice_string", "arraySliceInt(list, from, to)",
     "The elements from a position up to but not including another, counting from 0.", SUBLIST(slice_from_zero_row)},
};

const ScalarFamily list_slice_functions = {"Slices", functions, COUNT_OF(functions)};
