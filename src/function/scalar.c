/* function/scalar.c: the registry of scalar functions, and the type on which several arguments agree. */
#include "base/limits.h"
#include "function/name.h"
#include "function/recipe.h"
#include "function/scalar/families.h"
#include "types/coerce.h"
#include "types/decimal.h"

static const ScalarFamily *const families[] = {SCALAR_FAMILIES(ADDRESS_ITEM)};

const ScalarFamily *scalar_family_at(size_t index) { return index < COUNT_OF(families) ? families[index] : NULL; }

const ScalarFunction *scalar_function_find(Str name) {
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (size_t j = 0; j < families[i]->count; j++) {
            const ScalarFunction *function = &families[i]->functions[j];
            if (function_name_matches(name, function->name, function->aliases)) return function;
        }
    }
    return NULL;
}

void scalar_function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (size_t j = 0; j < families[i]->count; j++) {
            const ScalarFunction *function = &families[i]->functions[j];
            suggestion_offer(suggestion, str_from_c(function->name));
            for (const char *alias = function->aliases; alias && *alias;) {
                size_t len = strcspn(alias, " ");
                suggestion_offer(suggestion, (Str){alias, len});
                alias += len + (alias[len] == ' ');
            }
        }
    }
}

Status scalar_function_bind(ScalarBinding *binding) {
    Recipe given = {binding->args, binding->arg_count, binding->zone, .now_micros = binding->now_micros};
    TRY(recipe_new(binding->arena, given, &binding->recipe));
    TRY(binding->function->bind(binding));
    if (binding->result->depth <= LIMIT_NESTING) return STATUS_OK;
    return error_set(binding->error, STATUS_LIMIT, "the type exceeds the nesting limit of %u levels", LIMIT_NESTING);
}

/* Only a comparison lets a literal take a DECIMAL's type: the answer is the same, and the column needs no cast. */
static bool literal_adapts(const Argument *arg, const Type *type, bool comparing) {
    if (argument_is_text_literal(arg)) return type->id != TYPE_NULL;
    if (!comparing || type->id != TYPE_DECIMAL || !arg->constant || !type_is_integer(arg->type))
        return argument_fits(arg, type);
    return integer_magnitude(arg->constant->integer) < (UInt128)powers_of_ten[type->precision - type->scale];
}

/* Literals come after the rest, so that they have a type to adapt to; text last, since it adapts to any. */
typedef enum Turn { TURN_TYPED, TURN_INTEGER_LITERALS, TURN_TEXT_LITERALS, TURN_COUNT } Turn;

static Turn turn_of(const Argument *arg) {
    return !arg->is_literal ? TURN_TYPED : argument_is_text_literal(arg) ? TURN_TEXT_LITERALS : TURN_INTEGER_LITERALS;
}

static Status agree(Arena *arena, const Argument *args, uint32_t count, bool comparing, const Type **out) {
    *out = type_of(TYPE_NULL);
    for (uint32_t i = 0; i < count; i++) /* It holds values that have no other type in common. */
        if (args[i].type->id == TYPE_VARIANT) *out = args[i].type;
    for (Turn turn = TURN_TYPED; turn < TURN_COUNT; turn++) {
        for (uint32_t i = 0; i < count && *out; i++) {
            if (turn_of(&args[i]) != turn || (turn != TURN_TYPED && literal_adapts(&args[i], *out, comparing)))
                continue;
            TRY((comparing ? type_common_for_comparison : type_common)(arena, *out, args[i].type, out));
        }
    }
    return STATUS_OK;
}

Status arguments_common_type(Arena *arena, const Argument *args, uint32_t count, const Type **out) {
    return agree(arena, args, count, false, out);
}

Status arguments_comparison_type(Arena *arena, const Argument *args, uint32_t count, const Type **out) {
    return agree(arena, args, count, true, out);
}
