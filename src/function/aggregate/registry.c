/* function/aggregate/registry.c: finding and binding aggregate functions. */
#include "function/aggregate/family.h"
#include "function/name.h"

static const AggregateFunction *const families[] = {count_functions, sum_functions, extreme_functions};

const AggregateFunction *aggregate_function_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const AggregateFunction *function = families[i]; function->name; function++)
            if (index-- == 0) return function;
    return NULL;
}

const AggregateFunction *aggregate_function_find(Str name) {
    for (size_t i = 0;; i++) {
        const AggregateFunction *function = aggregate_function_at(i);
        if (!function || function_name_matches(name, function->name, function->aliases)) return function;
    }
}

void aggregate_function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; aggregate_function_at(i); i++)
        suggestion_offer(suggestion, str_from_c(aggregate_function_at(i)->name));
}

Status aggregate_function_bind(AggregateBinding *binding) {
    const AggregateFunction *function = binding->function;
    if (binding->arg_count < function->min_args || binding->arg_count > function->max_args) {
        error_hint(binding->error, "Call it as %s.", function->usage);
        return error_set(binding->error, STATUS_BIND, "%s does not take %u argument%s", function->name,
                         binding->arg_count, binding->arg_count == 1 ? "" : "s");
    }
    binding->kernel = (AggregateKernel){0};
    TRY(function->bind(binding));
    binding->kernel.argument = binding->arg_count ? binding->args[0].type : NULL;
    return STATUS_OK;
}

Status aggregate_bind_builtin(Arena *arena, const char *name, const Type *type, AggregateBinding *out) {
    *out = (AggregateBinding){.arena = arena, .function = aggregate_function_find(str_from_c(name)), .arg_count = 1};
    TRY(ARENA_COPY(arena, &(Argument){.type = type}, 1, &out->args));
    return aggregate_function_bind(out);
}

Status aggregate_refuse_argument(AggregateBinding *binding, const char *wanted) {
    error_hint(binding->error, "Convert the argument with CAST.");
    return error_set(binding->error, STATUS_BIND, "%s takes %s, not %s", binding->function->name, wanted,
                     type_name(binding->arena, binding->args[0].type));
}
