/* function/scalar/list_aggregate.c: an aggregate over each list's elements: a list is a group. */
#include <math.h>

#include "function/aggregate.h"
#include "function/list_rows.h"
#include "function/scalar/families.h"

static Status aggregate_kernel(const ScalarCall *call, Vector *out) {
    const AggregateKernel *kernel = call_overload(call)->data;
    Vector lists, elements;
    TRY(vector_compact_list(call->arena, &call->args[0], &lists));
    TRY(vector_flatten(call->arena, lists.children, &elements));
    States states = {.stride = kernel->state_bytes};
    uint32_t *groups, count = elements.count;
    TRY(ARENA_ZEROS(call->arena, out->count * states.stride, &states.base));
    TRY(list_element_rows(call->arena, lists.data, out->count, count, 0, &groups));
    Arena scratch;
    arena_init(&scratch, call->arena->budget);
    Status status = kernel->ops->update(
        &(AggregateUpdate){kernel, call->arena, &scratch, call->error, &elements, NULL, groups, count, states});
    arena_destroy(&scratch);
    TRY(status);
    return kernel->ops->finish(&(AggregateFinish){kernel, call->arena, call->error, states}, out);
}

/* The arguments from `first_extra` on go to the aggregate too, which must take them as constants. */
static Status bind_over_elements(ScalarBinding *binding, Overload *chosen, Str name, uint32_t first_extra) {
    AggregateBinding aggregate = {.arena = binding->arena,
                                  .error = binding->error,
                                  .function = aggregate_function_find(name),
                                  .arg_count = binding->arg_count - first_extra + 1};
    if (!aggregate.function) {
        Suggestion suggestion = {.wanted = name};
        aggregate_function_suggest(&suggestion);
        suggestion_hint(&suggestion, binding->error);
        return error_set(binding->error, STATUS_BIND, "no aggregate named \"%.*s\"", STR_ARG(name));
    }
    TRY(ARENA_COPY(binding->arena, binding->args + first_extra - 1, aggregate.arg_count, &aggregate.args));
    aggregate.args[0] = (Argument){.type = type_element(binding->args[0].type)};
    TRY(aggregate_function_bind(&aggregate));
    if (aggregate.condition_count)
        return error_set(binding->error, STATUS_BIND, "%s takes conditions, not a list", aggregate.function->name);
    for (uint32_t i = 1; i < aggregate.arg_count; i++)
        if (aggregate.args[i].type)
            return error_set(binding->error, STATUS_BIND, "%s takes more than one column", aggregate.function->name);
    AggregateKernel *kernel;
    TRY(ARENA_COPY(binding->arena, &aggregate.kernel, 1, &kernel));
    chosen->data = kernel;
    binding->result = kernel->result;
    return type_list(binding->arena, kernel->argument, &binding->args[0].type);
}

static Status prepare_named(ScalarBinding *binding, Overload *chosen) {
    Value name;
    TRY(binding_constant(binding, 1, &name));
    if (name.is_null) return error_set(binding->error, STATUS_BIND, "the name of the aggregate must be a constant");
    return bind_over_elements(binding, chosen, name.bytes, 2);
}

/* The data is the aggregate's name. */
static Status prepare_fixed(ScalarBinding *binding, Overload *chosen) {
    return bind_over_elements(binding, chosen, str_from_c(chosen->data), 1);
}

typedef enum Product { DOT_PRODUCT, NEGATIVE_DOT_PRODUCT, DISTANCE, COSINE_SIMILARITY, COSINE_DISTANCE } Product;

static Status product_row(const Row *row) {
    const Vector *left = row->call->args[0].children, *right = row->call->args[1].children;
    ListEntry a = row_list(row, 0), b = row_list(row, 1);
    if (a.length != b.length) return row_fail(row, "lists of different lengths");
    double xy = 0, xx = 0, yy = 0;
    for (uint32_t i = 0; i < a.length; i++) {
        if (vector_is_null(left, a.offset + i) || vector_is_null(right, b.offset + i))
            return row_fail(row, "NULL element");
        double x = ((const double *)vector_storage(left)->data)[vector_slot(left, a.offset + i)];
        double y = ((const double *)vector_storage(right)->data)[vector_slot(right, b.offset + i)];
        xy += row_option(row) == DISTANCE ? (x - y) * (x - y) : x * y;
        xx += x * x;
        yy += y * y;
    }
    if (row_option(row) == NEGATIVE_DOT_PRODUCT) xy = -xy;
    if (row_option(row) <= DISTANCE) return row_give_real(row, row_option(row) == DISTANCE ? sqrt(xy) : xy);
    if (!a.length) return row_give_null(row);
    double cosine = xy / sqrt(xx * yy);
    if (fabs(cosine) > 1) cosine = copysign(1, cosine);
    return row_give_real(row, row_option(row) == COSINE_DISTANCE ? 1 - cosine : cosine);
}

static Status prepare_product(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    for (uint32_t i = 0; i < 2; i++) TRY(type_list(binding->arena, type_of(TYPE_DOUBLE), &binding->args[i].type));
    return STATUS_OK;
}

#define PRODUCT(which)                                                                                                 \
    OVERLOADS({{TYPE_LIST, TYPE_LIST}, TYPE_DOUBLE, .row = product_row, .option = (which), .prepare = prepare_product})
#define SHORT_FORM(name, aliases)                                                                                      \
    {                                                                                                                  \
        "list_" name, (aliases), "list_" name "(list)", "The aggregate " name " of its elements.",                     \
            OVERLOADS({{TYPE_LIST}, ANY, .kernel = aggregate_kernel, .data = (name), .prepare = prepare_fixed})        \
    }

static const ScalarFunction functions[] = {
    {"list_aggregate", "list_aggr array_aggregate array_aggr aggregate", "list_aggregate(list, 'name', constant, ...)",
     "Any aggregate of its elements.",
     OVERLOADS({{TYPE_LIST, TYPE_VARCHAR}, ANY, .kernel = aggregate_kernel, .prepare = prepare_named},
               {{TYPE_LIST, TYPE_VARCHAR, ANY},
                ANY,
                .variadic = true,
                .kernel = aggregate_kernel,
                .prepare = prepare_named})},
    SHORT_FORM("count", NULL),
    SHORT_FORM("sum", "array_sum array_sum_int array_sum_long"),
    SHORT_FORM("avg", "array_avg array_average"),
    SHORT_FORM("min", "array_min"),
    SHORT_FORM("max", "array_max"),
    SHORT_FORM("product", "array_product"),
    SHORT_FORM("median", NULL),
    SHORT_FORM("mode", NULL),
    SHORT_FORM("first", NULL),
    SHORT_FORM("last", NULL),
    SHORT_FORM("any_value", NULL),
    SHORT_FORM("bool_and", NULL),
    SHORT_FORM("bool_or", NULL),
    SHORT_FORM("stddev_samp", NULL),
    SHORT_FORM("stddev_pop", NULL),
    SHORT_FORM("var_samp", NULL),
    SHORT_FORM("var_pop", NULL),
    SHORT_FORM("string_agg", NULL),
    SHORT_FORM("histogram", NULL),
    SHORT_FORM("approx_count_distinct", NULL),
    SHORT_FORM("bit_and", NULL),
    SHORT_FORM("bit_or", NULL),
    SHORT_FORM("bit_xor", NULL),
    SHORT_FORM("entropy", NULL),
    SHORT_FORM("kurtosis", NULL),
    SHORT_FORM("kurtosis_pop", NULL),
    SHORT_FORM("mad", NULL),
    SHORT_FORM("sem", NULL),
    SHORT_FORM("skewness", NULL),
    {"list_dot_product", "list_inner_product array_dot_product array_inner_product", "list_dot_product(a, b)",
     "The sum of the products of their elements.", PRODUCT(DOT_PRODUCT)},
    {"list_negative_dot_product", "list_negative_inner_product array_negative_dot_product array_negative_inner_product",
     "list_negative_dot_product(a, b)", "The negative of that.", PRODUCT(NEGATIVE_DOT_PRODUCT)},
    {"list_distance", "array_distance", "list_distance(a, b), a <-> b", "The Euclidean distance between them.",
     PRODUCT(DISTANCE)},
    {"list_cosine_similarity", "array_cosine_similarity", "list_cosine_similarity(a, b)", "The cosine of their angle.",
     PRODUCT(COSINE_SIMILARITY)},
    {"list_cosine_distance", "array_cosine_distance", "list_cosine_distance(a, b)", "One less that cosine.",
     PRODUCT(COSINE_DISTANCE)},
};

const ScalarFamily list_aggregate_functions = {"Aggregates of lists", functions, COUNT_OF(functions)};
