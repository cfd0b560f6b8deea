/* function/scalar/list_aggregate.c: an aggregate over each list's elements: a list is a group. */
#include "function/aggregate.h"
#include "function/scalar/families.h"

static Status aggregate_kernel(const ScalarCall *call, Vector *out) {
    const AggregateKernel *kernel = call_overload(call)->data;
    Vector lists, elements;
    TRY(vector_compact_list(call->arena, &call->args[0], &lists));
    TRY(vector_flatten(call->arena, lists.children, &elements));
    States states = {.stride = kernel->state_bytes};
    uint32_t *groups, count = 0;
    TRY(ARENA_ZEROS(call->arena, out->count * states.stride, &states.base));
    TRY(ARENA_ARRAY(call->arena, elements.count, &groups));
    for (uint32_t row = 0; row < out->count; row++)
        for (uint32_t i = 0; i < ((const ListEntry *)lists.data)[row].length; i++) groups[count++] = row;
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

#define SHORT_FORM(name, aliases)                                                                                      \
    {                                                                                                                  \
        "list_" name, (aliases), "list_" name "(list)", "The aggregate " name " of its elements.",                     \
            OVERLOADS({{TYPE_LIST}, ANY, .kernel = aggregate_kernel, .data = (name), .prepare = prepare_fixed})        \
    }

static const ScalarFunction functions[] = {
    {"list_aggregate", "list_aggr array_aggregate array_aggr", "list_aggregate(list, 'name', constant, ...)",
     "Any aggregate of its elements.",
     OVERLOADS({{TYPE_LIST, TYPE_VARCHAR}, ANY, .kernel = aggregate_kernel, .prepare = prepare_named},
               {{TYPE_LIST, TYPE_VARCHAR, ANY},
                ANY,
                .variadic = true,
                .kernel = aggregate_kernel,
                .prepare = prepare_named})},
    SHORT_FORM("count", NULL),
    SHORT_FORM("sum", "array_sum"),
    SHORT_FORM("avg", "array_avg"),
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
};

const ScalarFamily list_aggregate_functions = {"Aggregates of lists", functions, COUNT_OF(functions)};
