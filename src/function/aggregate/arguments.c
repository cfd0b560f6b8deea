/* function/aggregate/arguments.c: what the bind functions of aggregates do to their arguments. */
#include "function/aggregate/family.h"
#include "function/cast.h"

static Status refuse(AggregateBinding *binding, uint32_t arg, const char *wanted) {
    error_hint(binding->error, "Convert the argument with CAST.");
    return error_set(binding->error, STATUS_BIND, "%s takes %s, not %s", binding->function->name, wanted,
                     type_name(binding->arena, binding->args[arg].type));
}

Status aggregate_refuse_argument(AggregateBinding *binding, const char *wanted) { return refuse(binding, 0, wanted); }

Status aggregate_fail_usage(AggregateBinding *binding) {
    error_hint(binding->error, "Call it as %s.", binding->function->usage);
    return error_set(binding->error, STATUS_BIND, "%s does not take %u argument%s%s", binding->function->name,
                     binding->arg_count, binding->arg_count == 1 ? "" : "s",
                     binding->within_group ? " with this WITHIN GROUP" : "");
}

Status aggregate_fail_too_large(Error *error) {
    return error_set(error, STATUS_LIMIT, "an aggregate would exceed the limit of 2 GB for one value");
}

Status aggregate_take_doubles(AggregateBinding *binding) {
    for (uint32_t i = 0; i < binding->arg_count; i++) {
        Argument *arg = &binding->args[i];
        if (!type_is_numeric(arg->type) && arg->type->id != TYPE_NULL && arg->type->id != TYPE_VARIANT)
            return refuse(binding, i, "a number");
        arg->type = type_of(TYPE_DOUBLE);
    }
    return STATUS_OK;
}

Status aggregate_take_constant(AggregateBinding *binding, uint32_t arg, const char *role, const Type *type,
                               Value *out) {
    const Value *constant = binding->args[arg].constant;
    if (!constant)
        return error_set(binding->error, STATUS_BIND, "the %s of %s must be a constant", role, binding->function->name);
    binding->args[arg].type = NULL;
    TRY(cast_value(binding->arena, binding->error, constant, type, CAST_OR_FAIL, out));
    return value_copy(binding->arena, out, out);
}

Status aggregate_take_count(AggregateBinding *binding, uint32_t arg, uint32_t *out) {
    Value count;
    TRY(aggregate_take_constant(binding, arg, "count", type_of(TYPE_BIGINT), &count));
    if (count.is_null || count.integer < 1)
        return error_set(binding->error, STATUS_BIND, "the count of %s must be at least 1", binding->function->name);
    *out = (uint32_t)MIN(count.integer, UINT32_MAX);
    return STATUS_OK;
}

Status aggregate_take_conditions(AggregateBinding *binding, uint32_t first) {
    binding->condition_count = binding->arg_count - first;
    if (binding->condition_count > AGGREGATE_MAX_CONDITIONS)
        return error_set(binding->error, STATUS_LIMIT, "%s exceeds the limit of %u conditions", binding->function->name,
                         AGGREGATE_MAX_CONDITIONS);
    for (uint32_t i = first; i < binding->arg_count; i++) {
        const Type *type = binding->args[i].type;
        if (type->id != TYPE_BOOLEAN && type->id != TYPE_NULL && !type_is_integer(type))
            return refuse(binding, i, "BOOLEAN conditions");
        binding->args[i] = (Argument){.type = i == first ? type_of(TYPE_UBIGINT) : NULL};
    }
    return STATUS_OK;
}

void aggregate_drop_order(AggregateBinding *binding) {
    for (uint32_t i = 0; i < binding->order_count; i++) binding->args[binding->arg_count + i].type = NULL;
    binding->order_count = 0;
}

Status aggregate_passed_types(const AggregateBinding *binding, const Type ***out, uint32_t *count) {
    uint32_t total = binding->arg_count + binding->order_count;
    TRY(ARENA_ARRAY(binding->arena, total, out));
    *count = 0;
    for (uint32_t i = 0; i < total; i++)
        if (binding->args[i].type) (*out)[(*count)++] = binding->args[i].type;
    return STATUS_OK;
}

Status aggregate_keep_data(AggregateBinding *binding, const void *data, size_t bytes) {
    return ARENA_RESULT(&binding->kernel.data, arena_take_copy(binding->arena, data, 1, bytes));
}
