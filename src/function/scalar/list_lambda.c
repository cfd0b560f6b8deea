/* function/scalar/list_lambda.c: the functions that take a lambda, and what some make of the list that it gives. */
#include "function/lambda_form.h"
#include "function/list_rows.h"
#include "function/scalar/families.h"

static const LambdaForm forms[] = {
    {"list_transform", .kind = FORM_TRANSFORM},
    {"transform", FORM_TRANSFORM, .counts_from_zero = true},
    {"array_map", FORM_TRANSFORM, .may_lead = true},
    {"zip_with", FORM_TRANSFORM, .zips = true},
    {"list_filter", .kind = FORM_FILTER},
    {"array_filter", FORM_FILTER, .may_lead = true},
    {"list_reduce", .kind = FORM_REDUCE},
    {"list_aggregate", .kind = FORM_REDUCE},
    {"exists", .kind = FORM_TESTS},
    {"forall", .kind = FORM_TESTS},
    {"array_exists", FORM_TESTS, .may_lead = true},
    {"array_count", FORM_TESTS, .may_lead = true},
    {"value_in", .kind = FORM_VALUE_IN},
    {"filter_mv", .kind = FORM_FILTER_TEXT},
};

const LambdaForm *lambda_form_of(const ScalarFunction *function) {
    for (size_t i = 0; function && i < COUNT_OF(forms); i++)
        if (strcmp(forms[i].name, function->name) == 0) return &forms[i];
    return NULL;
}

/* For each row, how many of its list's elements have this truth value. */
static Status count_truths(const ScalarCall *call, uint8_t truth, ListExtent *extent, uint32_t **out) {
    Vector tests;
    uint8_t *mask;
    TRY(list_extent(call->arena, call->args, extent));
    TRY(vector_slice(call->arena, call->args[0].children, extent->first, extent->count, &tests));
    TRY(vector_flatten(call->arena, &tests, &tests));
    TRY(ARENA_ARRAY(call->arena, tests.count, &mask));
    for (size_t i = 0; i < tests.count; i++)
        mask[i] = (((const uint8_t *)tests.data)[i] == truth) & (!tests.valid || tests.valid[i]);
    TRY(ARENA_ZEROS(call->arena, call->row_count, out));
    return list_count_marked(call->arena, extent, mask, *out);
}

static Status count_kernel(const ScalarCall *call, Vector *out) {
    ListExtent extent;
    uint32_t *counts;
    TRY(count_truths(call, true, &extent, &counts));
    for (size_t row = 0; row < out->count; row++) ((int64_t *)out->data)[row] = counts[row];
    return STATUS_OK;
}

/* The OR or AND of the elements. The option is the truth value that decides it. */
static Status junction_kernel(const ScalarCall *call, Vector *out) {
    uint8_t decisive = (uint8_t)call_overload(call)->option;
    ListExtent extent;
    uint32_t *deciding, *neutral;
    TRY(count_truths(call, decisive, &extent, &deciding));
    for (size_t row = 0; row < out->count; row++) ((uint8_t *)out->data)[row] = (deciding[row] > 0) == decisive;
    if (!vector_may_have_nulls(call->args[0].children)) return STATUS_OK;
    TRY(count_truths(call, !decisive, &extent, &neutral));
    TRY(vector_own_validity(call->arena, out));
    for (size_t row = 0; row < out->count; row++)
        out->valid[row] = (deciding[row] > 0) | (neutral[row] == extent.lists[row].length);
    return STATUS_OK;
}

static Status prepare_tests(ScalarBinding *binding, Overload *chosen) {
    TRY(type_list(binding->arena, type_of(TYPE_BOOLEAN), &binding->args[0].type));
    if (chosen->result == TYPE_LIST) binding->result = binding->args[0].type;
    return STATUS_OK;
}

/* Only a call that does not have the function's form comes here. */
static Status bind_without_lambda(ScalarBinding *binding) { return binding_mismatch(binding); }

#define FORM_ONLY bind_without_lambda, NULL
#define OF_TESTS(result, ...) OVERLOADS({{TYPE_LIST}, (result), .prepare = prepare_tests, __VA_ARGS__})

static const ScalarFunction functions[] = {
    {"list_transform", "list_apply array_transform array_apply apply", "list_transform(list, lambda x[, i]: value)",
     "The value for each element x, whose position is i.", FORM_ONLY},
    {"transform", NULL, "transform(list, (x[, i]) -> value)", "The same, but i counts from 0.", FORM_ONLY},
    {"array_map", NULL, "array_map((x, ...) -> value, list, ...)",
     "The value for the lists' elements at each position, with NULL past a list's end.", FORM_ONLY},
    {"zip_with", NULL, "zip_with(a, b, (x, y) -> value)", "The same.", FORM_ONLY},
    {"list_filter", "filter", "list_filter(list, lambda x[, i]: condition)", "The elements for which it is true.",
     FORM_ONLY},
    {"array_filter", NULL, "array_filter((x, ...) -> condition, list, ...)",
     "The same of the first list. It takes the arguments of `list_filter` too.", FORM_ONLY},
    {"value_in", NULL, "valueIn(list, value, ...)", "The elements that are among the values.", FORM_ONLY},
    {"filter_mv", NULL, "filterMv(list, 'condition')",
     "The elements for which it is true. It is constant text that calls the element `v`, and reads nothing else.",
     FORM_ONLY},
    {"list_reduce", "array_reduce reduce", "list_reduce(list, lambda so_far, x[, i]: value[, initial])",
     "The last value, each being the next one's `so_far`. Without an initial value the first element is that, and an "
     "empty list is an error. Spark's `aggregate(list, initial, lambda[, finishing lambda])` works too.",
     FORM_ONLY},
    {"exists", NULL, "exists(list, x -> condition)", "The OR of the condition over the elements.",
     OF_TESTS(TYPE_BOOLEAN, .kernel = junction_kernel, .option = true, .flags = SAFE)},
    {"forall", NULL, "forall(list, x -> condition)", "The AND of it.",
     OF_TESTS(TYPE_BOOLEAN, .kernel = junction_kernel, .option = false, .flags = SAFE)},
    {"array_exists", NULL, "array_exists((x, ...) -> condition, list, ...)", "The list of the condition's values.",
     OF_TESTS(TYPE_LIST, .kernel = identity_kernel, .flags = SAFE)},
    {"array_count", NULL, "array_count((x, ...) -> condition, list, ...)", "How many are true; 0 for a NULL list.",
     OF_TESTS(TYPE_BIGINT, .kernel = count_kernel, .flags = SAFE_WITH_NULLS)},
};

const ScalarFamily list_lambda_functions = {"Lambdas", functions, COUNT_OF(functions)};
