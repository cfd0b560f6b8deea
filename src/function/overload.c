/* function/overload.c: choosing among a function's signatures. The costs reproduce DuckDB's choices. */
#include "function/cast.h"
#include "function/row.h"
#include "types/coerce.h"
#include "types/decimal.h"
#include "types/scanner.h"
#include "types/value_text.h"

#define NO_MATCH UINT64_MAX
#define COST_TEXT_LITERAL 20
#define COST_CONVERSION 100
#define COST_LITERAL_CONVERSION 10
#define COST_ANY 200

/* Among conversions that are all possible, lower is better. */
static uint64_t preference(TypeId to) {
    switch (to) {
    case TYPE_BIGINT: return 1;
    case TYPE_INTEGER: return 2;
    case TYPE_HUGEINT: return 3;
    case TYPE_DOUBLE: return 4;
    case TYPE_DECIMAL: return 5;
    case TYPE_VARCHAR: return 6;
    case TYPE_TIMESTAMP: return 7;
    case TYPE_TIMESTAMPTZ: return 8;
    default: return 10;
    }
}

bool argument_fits(const Argument *arg, const Type *type) {
    return arg->is_literal && arg->constant && type_is_integer(arg->type) && type_is_integer(type) &&
           range_holds(type_range(type), arg->constant->integer);
}

static bool has_parameters(unsigned id) { return id == TYPE_DECIMAL || id >= TYPE_LIST; }

static uint64_t argument_cost(const Argument *arg, unsigned param) {
    if (param == ANY) return COST_ANY;
    TypeId to = (TypeId)param;
    if (arg->type->id == to) return 0;
    if (argument_is_text_literal(arg)) return has_parameters(to) ? NO_MATCH : COST_TEXT_LITERAL + preference(to);
    if (!has_parameters(to) && argument_fits(arg, type_of(to))) return COST_LITERAL_CONVERSION + preference(to);
    return type_converts_implicitly(arg->type, to) ? COST_CONVERSION + preference(to) : NO_MATCH;
}

/* An overload, with a type for EACH. */
typedef struct Candidate {
    const Overload *overload;
    TypeId each;
} Candidate;

static uint32_t count_params(const Overload *overload) {
    uint32_t count = 0;
    while (count < OVERLOAD_MAX_PARAMS && overload->params[count]) count++;
    return count;
}

static unsigned param_at(Candidate candidate, uint32_t index) {
    uint32_t last = count_params(candidate.overload) - 1;
    unsigned param = candidate.overload->params[MIN(index, last)];
    return param == EACH ? candidate.each : param;
}

static bool takes_count(const Overload *overload, uint32_t count) {
    return overload->variadic ? count >= count_params(overload) : count == count_params(overload);
}

static uint64_t candidate_cost(Candidate candidate, const ScalarBinding *binding) {
    if (!takes_count(candidate.overload, binding->arg_count)) return NO_MATCH;
    uint64_t total = 0;
    for (uint32_t i = 0; i < binding->arg_count; i++)
        total = add_saturating(total, argument_cost(&binding->args[i], param_at(candidate, i)));
    return total;
}

static Candidate choose(const ScalarBinding *binding) {
    Candidate best = {0};
    uint64_t best_cost = NO_MATCH;
    for (const Overload *overload = binding->function->details; overload->result; overload++) {
        for (TypeSet set = overload->each ? overload->each : 1; set; set &= set - 1) {
            Candidate candidate = {overload, (TypeId)__builtin_ctzll(set)};
            uint64_t cost = candidate_cost(candidate, binding);
            if (cost >= best_cost) continue;
            best = candidate;
            best_cost = cost;
        }
    }
    return best;
}

void overloads_offer_for_variants(const ScalarFunction *function, const Argument *args, uint32_t count,
                                  TypeSet *offered) {
    if (function->bind != overloads_bind) return;
    for (const Overload *overload = function->details; overload->result; overload++) {
        for (TypeSet set = overload->each ? overload->each : 1; set; set &= set - 1) {
            Candidate candidate = {overload, (TypeId)__builtin_ctzll(set)};
            bool fits = takes_count(overload, count);
            for (uint32_t i = 0; fits && i < count; i++)
                fits = args[i].type->id == TYPE_VARIANT || argument_cost(&args[i], param_at(candidate, i)) != NO_MATCH;
            for (uint32_t i = 0; fits && i < count; i++) offered[i] |= TYPE_BIT(param_at(candidate, i));
        }
    }
}

static Status convert_argument(Arena *arena, unsigned param, const Type **type) {
    const Type *null = type_of(TYPE_NULL);
    if (param == ANY || (*type)->id == param) return STATUS_OK;
    if (param == TYPE_DECIMAL) return type_decimal(arena, *type == null ? 1 : type_digits(*type), 0, type);
    if (param == TYPE_LIST) return type_list(arena, null, type);
    if (param == TYPE_MAP) return type_map(arena, null, null, type);
    *type = type_of((TypeId)param);
    return STATUS_OK;
}

Status overloads_bind(ScalarBinding *binding) {
    Candidate best = choose(binding);
    if (!best.overload) return binding_mismatch(binding);
    for (uint32_t i = 0; i < binding->arg_count; i++)
        TRY(convert_argument(binding->arena, param_at(best, i), &binding->args[i].type));
    Overload *chosen;
    TRY(ARENA_COPY(binding->arena, best.overload, 1, &chosen));
    chosen->name = binding->function->name;
    chosen->zone = binding->zone;
    unsigned result = chosen->result == EACH ? best.each : chosen->result;
    if (!has_parameters(result))
        binding->result = type_of((TypeId)result);
    else if (binding->arg_count)
        binding->result = binding->args[0].type;
    if (chosen->prepare) TRY(chosen->prepare(binding, chosen));
    binding->kernel = chosen->kernel ? chosen->kernel : row_kernel;
    binding->data = chosen;
    binding->flags = chosen->flags;
    return STATUS_OK;
}

Status identity_kernel(const ScalarCall *call, Vector *out) {
    *out = call->args[0];
    return STATUS_OK;
}

Status binding_constant(const ScalarBinding *binding, uint32_t index, Value *out) {
    const Argument *arg = &binding->args[index];
    *out = value_null(arg->type);
    if (!arg->constant) return STATUS_OK;
    return cast_value_in(binding->zone, binding->arena, binding->error, arg->constant, arg->type, CAST_OR_NULL, out);
}

static bool is_operator(const char *name) { return !char_is_letter(name[0]); }

/* "f(a, b)", "a + b" or "-a". */
static Status write_call(Arena *arena, const char *name, const char *const *args, uint32_t count, Str *out) {
    Text text = {.arena = arena};
    if (is_operator(name) && count == 2) {
        text_printf(&text, "%s %s %s", args[0], name, args[1]);
        return text_finish(&text, out);
    }
    text_printf(&text, "%s(", name);
    for (uint32_t i = 0; i < count; i++) text_printf(&text, "%s%s", i ? ", " : "", args[i]);
    text_add_char(&text, ')');
    return text_finish(&text, out);
}

Status binding_mismatch(const ScalarBinding *binding) {
    const ScalarFunction *function = binding->function;
    const char **types;
    TRY(ARENA_ARRAY(binding->arena, binding->arg_count, &types));
    for (uint32_t i = 0; i < binding->arg_count; i++) types[i] = type_name(binding->arena, binding->args[i].type);
    Str call;
    TRY(write_call(binding->arena, function->name, types, binding->arg_count, &call));
    error_hint(binding->error, "Use %s. A CAST may be needed.", function->usage);
    for (uint32_t i = 0; i < binding->arg_count; i++)
        if (binding->args[i].type->id == TYPE_VARIANT)
            error_hint(binding->error, "Use %s. Cast a VARIANT to the type that it holds, as in v::BIGINT.",
                       function->usage);
    return error_set(binding->error, STATUS_BIND, "no %s matches %s",
                     is_operator(function->name) ? "operator" : "function", call.ptr);
}

Status binding_unify(ScalarBinding *binding) {
    const Type *common;
    TRY(arguments_common_type(binding->arena, binding->args, binding->arg_count, &common));
    if (!common) return binding_mismatch(binding);
    for (uint32_t i = 0; i < binding->arg_count; i++) binding->args[i].type = common;
    binding->result = common;
    return STATUS_OK;
}

Status call_fail(const ScalarCall *call, uint32_t row, const char *problem) {
    const char **values;
    TRY(ARENA_ARRAY(call->arena, call->arg_count, &values));
    for (uint32_t i = 0; i < call->arg_count; i++) {
        Value value;
        TRY(vector_get(call->arena, &call->args[i], row, &value));
        values[i] = value_describe(call->arena, &value);
    }
    Str text;
    TRY(write_call(call->arena, call_overload(call)->name, values, call->arg_count, &text));
    return error_set(call->error, STATUS_VALUE, "%s in %s", problem, text.ptr);
}
