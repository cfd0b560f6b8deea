/* function/scalar/list_build.c: lists made from the elements of others, and series. */
#include "function/scalar/families.h"
#include "function/scalar/lists.h"
#include "function/series.h"

typedef LIST_OF(uint32_t) Picks;

static Status pick_range(Arena *arena, ListEntry list, Picks *picks) {
    for (uint32_t i = 0; i < list.length; i++) TRY(LIST_PUSH(arena, picks, list.offset + i));
    return STATUS_OK;
}

/* The overload's data: what chooses the elements of one row's result. */
typedef struct Picker {
    Status (*pick)(const Row *row, Picks *picks);
} Picker;

static Status build_from(const ScalarCall *call, const Vector *elements, Vector *out) {
    const Picker *picker = call_overload(call)->data;
    Picks picks = {0};
    for (Row row = {.call = call, .out = out}; row.index < out->count; row.index++) {
        uint32_t first = picks.count;
        TRY(picker->pick(&row, &picks));
        TRY(row_give_list(&row, (ListEntry){first, picks.count - first}));
    }
    return list_pick(call->arena, elements, picks.items, picks.count, out->children);
}

static Status rearrange_kernel(const ScalarCall *call, Vector *out) {
    return build_from(call, call->args[0].children, out);
}

static Status pick_reversed(const Row *row, Picks *picks) {
    ListEntry list = row_list(row, 0);
    for (uint32_t i = list.length; i-- > 0;) TRY(LIST_PUSH(row->call->arena, picks, list.offset + i));
    return STATUS_OK;
}

static Status pick_present(const Row *row, Picks *picks) {
    ListEntry list = row_list(row, 0);
    for (uint32_t i = list.offset; i < list.offset + list.length; i++)
        if (!vector_is_null(row->call->args[0].children, i)) TRY(LIST_PUSH(row->call->arena, picks, i));
    return STATUS_OK;
}

/* The option says whether the first element goes, or the last. */
static Status pick_all_but_one(const Row *row, Picks *picks) {
    ListEntry list = row_list(row, 0);
    return pick_range(row->call->arena, (ListEntry){list.offset + (uint32_t)row_option(row), MAX(list.length, 1) - 1},
                      picks);
}

/* By a list of positions, or of booleans. */
static Status pick_chosen(const Row *row, Picks *picks) {
    ListEntry list = row_list(row, 0), choices = row_list(row, 1);
    for (uint32_t i = 0; i < choices.length; i++) {
        Value choice;
        TRY(vector_get(row->call->arena, row->call->args[1].children, choices.offset + i, &choice));
        if (choice.is_null) return row_fail(row, "NULL among the choices");
        bool is_mask = choice.type->id == TYPE_BOOLEAN;
        if (is_mask && !choice.integer) continue;
        Int128 index = is_mask ? i : choice.integer - 1;
        TRY(LIST_PUSH(row->call->arena, picks,
                      index >= 0 && index < list.length ? list.offset + (uint32_t)index : NO_ELEMENT));
    }
    return STATUS_OK;
}

/* The option is the type of the choices. */
static Status prepare_choices(ScalarBinding *binding, Overload *chosen) {
    return type_list(binding->arena, type_of((TypeId)chosen->option), &binding->args[1].type);
}

static Status pick_inner(const Row *row, Picks *picks) {
    const Vector *inner = row->call->args[0].children;
    ListEntry list = row_list(row, 0);
    for (uint32_t i = list.offset; i < list.offset + list.length; i++)
        if (!vector_is_null(inner, i))
            TRY(pick_range(row->call->arena, ((const ListEntry *)inner->data)[vector_slot(inner, i)], picks));
    return STATUS_OK;
}

static Status flatten_kernel(const ScalarCall *call, Vector *out) {
    return build_from(call, call->args[0].children->children, out);
}

static Status prepare_flatten(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    const Type **lists = &binding->args[0].type;
    if (type_element(*lists)->id == TYPE_NULL) TRY(type_list(binding->arena, *lists, lists));
    binding->result = type_element(*lists);
    return binding->result->id == TYPE_LIST ? STATUS_OK : binding_mismatch(binding);
}

enum { LIST_IS_SECOND = 1, VALUE_GOES_FIRST = 2 };

/* The values of the argument that is not the list follow the list's elements. */
static Status pick_with_value(const Row *row, Picks *picks) {
    uint32_t list = row_option(row) & LIST_IS_SECOND, value = row->call->args[list].children->count + row->index;
    bool goes_first = row_option(row) & VALUE_GOES_FIRST;
    if (goes_first) TRY(LIST_PUSH(row->call->arena, picks, value));
    if (!row_is_null(row, list)) TRY(pick_range(row->call->arena, row_list(row, list), picks));
    return goes_first ? STATUS_OK : LIST_PUSH(row->call->arena, picks, value);
}

static Status extend_kernel(const ScalarCall *call, Vector *out) {
    int list = call_overload(call)->option & LIST_IS_SECOND;
    Vector elements;
    TRY(vector_concat(call->arena, (Vector[]){*call->args[list].children, call->args[!list]}, 2, &elements));
    return build_from(call, &elements, out);
}

static Status prepare_extend(ScalarBinding *binding, Overload *chosen) {
    int position = chosen->option & LIST_IS_SECOND;
    Argument *list = &binding->args[position], *value = &binding->args[!position];
    const Type *common;
    TRY(arguments_common_type(binding->arena, (Argument[]){{.type = type_element(list->type)}, *value}, 2, &common));
    if (!common) return binding_mismatch(binding);
    TRY(type_list(binding->arena, common, &binding->result));
    list->type = binding->result;
    value->type = common;
    return STATUS_OK;
}

static Status pick_copies(const Row *row, uint32_t pick, int64_t count, Picks *picks) {
    if (count > INT32_MAX - (int64_t)picks->count) return row_fail(row, "too many elements");
    for (int64_t i = 0; i < count; i++) TRY(LIST_PUSH(row->call->arena, picks, pick));
    return STATUS_OK;
}

/* Any values to fill with follow the list's elements. A NULL length is 0. */
static Status pick_resized(const Row *row, Picks *picks) {
    int64_t length = row_is_null(row, 1) ? 0 : row_bigint(row, 1);
    if (length < 0) return row_fail(row, "negative length");
    if (row_is_null(row, 0)) return row_give_null(row);
    ListEntry list = row_list(row, 0);
    TRY(pick_range(row->call->arena, (ListEntry){list.offset, (uint32_t)MIN(length, list.length)}, picks));
    uint32_t filler = row_has(row, 2) ? row->call->args[0].children->count + row->index : NO_ELEMENT;
    return pick_copies(row, filler, length - list.length, picks);
}

static Status resize_kernel(const ScalarCall *call, Vector *out) {
    Vector elements = *call->args[0].children;
    if (call->arg_count > 2) TRY(vector_concat(call->arena, (Vector[]){elements, call->args[2]}, 2, &elements));
    return build_from(call, &elements, out);
}

static Status prepare_resize(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    if (binding->arg_count < 3) return STATUS_OK;
    if (type_element(binding->result)->id == TYPE_NULL)
        TRY(type_list(binding->arena, binding->args[2].type, &binding->result));
    binding->args[0].type = binding->result;
    binding->args[2].type = type_element(binding->result);
    return STATUS_OK;
}

static Status pick_repeated(const Row *row, Picks *picks) {
    return row_is_null(row, 1) ? row_give_null(row) : pick_copies(row, row->index, row_bigint(row, 1), picks);
}

static Status repeat_kernel(const ScalarCall *call, Vector *out) { return build_from(call, call->args, out); }

/* The option says whether only the first equal element goes. */
static Status pick_unequal(const Row *row, Picks *picks) {
    Arena *arena = row->call->arena;
    ListEntry list = row_list(row, 0);
    Value unwanted, element;
    TRY(vector_get(arena, &row->call->args[1], row->index, &unwanted));
    for (uint32_t at = list.offset, end = at + list.length; at < end; at++) {
        TRY(vector_get(arena, row->call->args[0].children, at, &element));
        if (value_compare(&element, &unwanted) != 0)
            TRY(LIST_PUSH(arena, picks, at));
        else if (row_option(row))
            return pick_range(arena, (ListEntry){at + 1, end - at - 1}, picks);
    }
    return STATUS_OK;
}

static Status prepare_remove(ScalarBinding *binding, Overload *chosen) {
    TRY(list_search_prepare(binding, chosen));
    binding->result = binding->args[0].type;
    return STATUS_OK;
}

/* As long as the row's longest list, or its shortest if an argument after the lists is true. */
static uint32_t zipped_length(const Row *row) {
    uint32_t count = type_element(row->out->type)->field_count, longest = 0, shortest = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t length = row_is_null(row, i) ? 0 : row_list(row, i).length;
        longest = MAX(longest, length);
        shortest = MIN(shortest, length);
    }
    return row_has(row, count) && !row_is_null(row, count) && ROW_ARGUMENT(uint8_t, row, count) ? shortest : longest;
}

static Status zip_kernel(const ScalarCall *call, Vector *out) {
    const ListEntry *zipped = out->data;
    uint64_t total = 0;
    for (Row row = {.call = call, .out = out}; row.index < out->count; total += zipped[row.index++].length)
        TRY(row_give_list(&row, (ListEntry){(uint32_t)total, zipped_length(&row)}));
    if (total >= UINT32_MAX) return STATUS_MEMORY;
    TRY(vector_new(call->arena, type_element(out->type), (uint32_t)total, out->children));
    for (uint32_t arg = 0; arg < out->children->type->field_count; arg++) {
        uint32_t *picks;
        TRY(ARENA_ARRAY(call->arena, total, &picks));
        for (Row row = {.call = call}; row.index < out->count; row.index++) {
            ListEntry list = row_is_null(&row, arg) ? (ListEntry){0} : row_list(&row, arg), to = zipped[row.index];
            for (uint32_t i = 0; i < to.length; i++)
                picks[to.offset + i] = i < list.length ? list.offset + i : NO_ELEMENT;
        }
        TRY(list_pick(call->arena, call->args[arg].children, picks, (uint32_t)total, &out->children->children[arg]));
    }
    return STATUS_OK;
}

static Status prepare_zip(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    uint32_t count = binding->arg_count - (binding->args[binding->arg_count - 1].type->id == TYPE_BOOLEAN);
    Field *fields;
    TRY(ARENA_ZEROS(binding->arena, count, &fields));
    for (uint32_t i = 0; i < count; i++) {
        const Type **type = &binding->args[i].type;
        if ((*type)->id == TYPE_NULL) TRY(type_list(binding->arena, *type, type));
        if ((*type)->id != TYPE_LIST) return binding_mismatch(binding);
        fields[i].type = type_element(*type);
    }
    if (!count) return binding_mismatch(binding);
    TRY(type_struct(binding->arena, fields, count, &binding->result));
    return type_list(binding->arena, binding->result, &binding->result);
}

enum { WITHOUT_STOP, WITH_STOP, TOWARDS_STOP /* and without a step it may count down */ };

static Status row_series(const Row *row, Series *out) {
    bool includes_stop = row_option(row) != WITHOUT_STOP;
    int64_t start = row_has(row, 1) ? row_bigint(row, 0) : 0, stop = row_bigint(row, row_has(row, 1));
    if (type_is_timestamp(row_type(row, 0)))
        return series_of_timestamps(row->call->arena, row->call->error,
                                    zone_for_type(call_overload(row->call)->zone, row_type(row, 0)), start, stop,
                                    row_interval(row, 2), includes_stop, out);
    int64_t step = row_has(row, 2) ? row_bigint(row, 2) : row_option(row) == TOWARDS_STOP && stop < start ? -1 : 1;
    *out = series_of_integers(start, stop, step, includes_stop);
    return STATUS_OK;
}

static Status series_kernel(const ScalarCall *call, Vector *out) {
    Series *all;
    UInt128 total = 0;
    TRY(ARENA_ARRAY(call->arena, out->count, &all));
    for (Row row = {.call = call, .out = out}; row.index < out->count; row.index++) {
        TRY(row_series(&row, &all[row.index]));
        TRY(row_give_list(&row, (ListEntry){(uint32_t)total, (uint32_t)all[row.index].count}));
        total += all[row.index].count;
        if (total > INT32_MAX) return row_fail(&row, "too many elements");
    }
    TRY(vector_new(call->arena, type_element(out->type), (uint32_t)total, out->children));
    for (uint32_t i = 0; i < out->count; i++)
        series_fill(&all[i], 0, (size_t)all[i].count,
                    (int64_t *)out->children->data + ((const ListEntry *)out->data)[i].offset);
    return STATUS_OK;
}

static Status prepare_list_of_first(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    return type_list(binding->arena, binding->args[0].type, &binding->result);
}

#define PICKS(kernel_function, function)                                                                               \
    TYPE_LIST, .kernel = (kernel_function), .data = &(const Picker) { (function) }
#define REARRANGE(function, choice)                                                                                    \
    OVERLOADS({{TYPE_LIST}, PICKS(rearrange_kernel, function), .option = (choice), .flags = SAFE})
#define CHOOSE(type)                                                                                                   \
    OVERLOADS(                                                                                                         \
        {{TYPE_LIST, TYPE_LIST}, PICKS(rearrange_kernel, pick_chosen), .option = (type), .prepare = prepare_choices})
#define EXTEND(how, ...)                                                                                               \
    OVERLOADS({{__VA_ARGS__},                                                                                          \
               PICKS(extend_kernel, pick_with_value),                                                                  \
               .option = (how),                                                                                        \
               .flags = SAFE_WITH_NULLS,                                                                               \
               .prepare = prepare_extend})
#define RESIZES PICKS(resize_kernel, pick_resized), .flags = FUNCTION_SEES_NULLS, .prepare = prepare_resize
#define REMOVE(only_first)                                                                                             \
    OVERLOADS({{TYPE_LIST, ANY},                                                                                       \
               PICKS(rearrange_kernel, pick_unequal),                                                                  \
               .option = (only_first),                                                                                 \
               .flags = SAFE,                                                                                          \
               .prepare = prepare_remove})
#define COUNTS(end) TYPE_LIST, .kernel = series_kernel, .option = (end), .prepare = prepare_list_of_first
#define SERIES(end)                                                                                                    \
    OVERLOADS({{TYPE_BIGINT}, COUNTS(end)}, {{TYPE_BIGINT, TYPE_BIGINT}, COUNTS(end)},                                 \
              {{TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, COUNTS(end)},                                                  \
              {{EACH, EACH, TYPE_INTERVAL}, COUNTS(end), .each = MICRO_TIMESTAMP_TYPES})

static const ScalarFunction functions[] = {
    {"range", NULL, "range([start,] stop[, step])",
     "A list of the integers or timestamps up to but not including stop.", SERIES(WITHOUT_STOP)},
    {"generate_series", NULL, "generate_series([start,] stop[, step])", "The same, including stop.", SERIES(WITH_STOP)},
    {"sequence", NULL, "sequence(start, stop[, step])", "The same, but without a step it may count down.",
     SERIES(TOWARDS_STOP)},
    {"list_append",
     "array_append array_push_back array_push_back_int array_push_back_long array_push_back_float "
     "array_push_back_double array_push_back_string",
     "list_append(list, value)", "With the value at its end.", EXTEND(0, TYPE_LIST, ANY)},
    {"list_prepend", "array_prepend", "list_prepend(value, list)", "With the value at its start.",
     EXTEND(LIST_IS_SECOND | VALUE_GOES_FIRST, ANY, TYPE_LIST)},
    {"array_push_front",
     "array_push_front_int array_push_front_long array_push_front_float array_push_front_double "
     "array_push_front_string",
     "array_push_front(list, value)", "The same.", EXTEND(VALUE_GOES_FIRST, TYPE_LIST, ANY)},
    {"list_resize", "array_resize", "list_resize(list, length[, value])",
     "Cut to that length, or filled up to it with the value or with NULL.",
     OVERLOADS({{TYPE_LIST, TYPE_BIGINT}, RESIZES}, {{TYPE_LIST, TYPE_BIGINT, ANY}, RESIZES})},
    {"array_repeat", NULL, "array_repeat(value, count)", "A list that has the value that many times.",
     OVERLOADS({{ANY, TYPE_BIGINT},
                PICKS(repeat_kernel, pick_repeated),
                .flags = FUNCTION_SEES_NULLS,
                .prepare = prepare_list_of_first})},
    {"array_remove", NULL, "array_remove(list, value)", "Without the elements that equal the value.", REMOVE(false)},
    {"array_remove_int", "array_remove_string", "arrayRemoveInt(list, value)", "Without the first such element.",
     REMOVE(true)},
    {"array_pop_back", NULL, "array_pop_back(list)", "Without its last element.", REARRANGE(pick_all_but_one, 0)},
    {"array_pop_front", NULL, "array_pop_front(list)", "Without its first element.", REARRANGE(pick_all_but_one, 1)},
    {"list_reverse", "array_reverse array_reverse_int array_reverse_string", "list_reverse(list)",
     "From the last element to the first.", REARRANGE(pick_reversed, 0)},
    {"array_compact", NULL, "array_compact(list)", "Without its NULLs.", REARRANGE(pick_present, 0)},
    {"list_select", "array_select", "list_select(list, positions)", "The elements at those positions.",
     CHOOSE(TYPE_BIGINT)},
    {"list_where", "array_where", "list_where(list, booleans)", "The elements at the positions of the true ones.",
     CHOOSE(TYPE_BOOLEAN)},
    {"list_zip", "array_zip arrays_zip", "list_zip(list, ...[, truncate])",
     "A row of the elements at each position, with NULL past a list's end, or only as far as the shortest goes.",
     OVERLOADS(
         {{ANY}, TYPE_LIST, .variadic = true, .kernel = zip_kernel, .flags = SAFE_WITH_NULLS, .prepare = prepare_zip})},
    {"flatten", NULL, "flatten(lists)", "The elements of a list's lists.",
     OVERLOADS({{TYPE_LIST}, PICKS(flatten_kernel, pick_inner), .flags = SAFE, .prepare = prepare_flatten})},
};

const ScalarFamily list_build_functions = {"Making lists", functions, COUNT_OF(functions)};
