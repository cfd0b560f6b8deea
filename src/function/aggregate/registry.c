/* function/aggregate/registry.c: finding and binding aggregate functions. */
#include "base/limits.h"
#include "function/aggregate/family.h"
#include "function/name.h"
#include "function/recipe.h"
#include "types/value_text.h"

#define FAMILY_ITEM(name) name,
static const AggregateFunction *const families[] = {AGGREGATE_FAMILIES(FAMILY_ITEM)};

const AggregateFunction *aggregate_function_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const AggregateFunction *function = families[i]; function->name; function++)
            if (index-- == 0) return function;
    return NULL;
}

const AggregateFunction *aggregate_function_find(Str name) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const AggregateFunction *function = families[i]; function->name; function++)
            if (function_name_matches(name, function->name, function->aliases)) return function;
    return NULL;
}

void aggregate_function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; aggregate_function_at(i); i++)
        suggestion_offer(suggestion, str_from_c(aggregate_function_at(i)->name));
}

/* The constants that are not passed, and the directions of the keys that are. */
static Status describe(AggregateBinding *call) {
    Text text = {.arena = call->arena};
    for (uint32_t i = 0; i < call->arg_count; i++) {
        if (call->args[i].type || !call->args[i].constant) continue;
        if (text.len) text_add_c(&text, ", ");
        value_write_sql(call->args[i].constant, &text);
    }
    for (uint32_t i = 0; i < call->order_count; i++)
        text_printf(&text, "%s%s%s", text.len ? ", " : "", call->order[i].descending ? "DESC" : "ASC",
                    call->order[i].nulls_first ? " NULLS FIRST" : "");
    return text.len || text.failed ? text_finish(&text, &call->kernel.detail) : STATUS_OK;
}

Status aggregate_function_bind(AggregateBinding *binding) {
    const AggregateFunction *function = binding->function;
    AggregateBinding call = *binding;
    call.arg_count -= call.order_count;
    call.kernel = (AggregateKernel){0};
    if (call.arg_count < function->min_args || call.arg_count > function->max_args) return aggregate_fail_usage(&call);
    const Recipe *recipe;
    TRY(recipe_new(call.arena,
                   (Recipe){binding->args, binding->arg_count, .aggregate = function->name, .order = call.order,
                            .order_count = call.order_count, .parameter_count = call.parameter_count,
                            .within_group = call.within_group},
                   &recipe));
    TRY(function->bind(&call));
    call.kernel.recipe = recipe;
    if (call.kernel.result->depth > LIMIT_NESTING)
        return error_set(call.error, STATUS_LIMIT, "the type exceeds the nesting limit of %u levels", LIMIT_NESTING);
    if (!call.kernel.takes_order) aggregate_drop_order(&call);
    TRY(describe(&call));
    for (uint32_t i = 0; i < binding->arg_count && !call.kernel.argument; i++) call.kernel.argument = call.args[i].type;
    binding->kernel = call.kernel;
    binding->condition_count = call.condition_count;
    return STATUS_OK;
}

Status aggregate_bind_builtin(Arena *arena, const char *name, const Type *type, AggregateBinding *out) {
    *out = (AggregateBinding){.arena = arena, .function = aggregate_function_find(str_from_c(name)), .arg_count = 1};
    TRY(ARENA_COPY(arena, &(Argument){.type = type}, 1, &out->args));
    return aggregate_function_bind(out);
}
