/* function/variant_comparand.c: what stands for a Variant beside a plain value.
 *
 * Its text is an operator and, where it matters, the plain value's kind: "=", "< number", "= date". Beside a date, a
 * timestamp that is not a midnight is rounded in the direction that leaves the answer as it is: down under < and >=,
 * and up under <= and >. Under = it stays a timestamp, and so is unequal. */
#include "function/cast.h"
#include "function/overload.h"
#include "function/variant.h"
#include "types/coerce.h"
#include "types/variant.h"

static const char *const operators[] = {
    [VARIANT_BY_EQUALITY] = "=", [VARIANT_BY_LESS] = "<", [VARIANT_BY_LESS_EQUAL] = "<="};

static const char *const kind_names[VARIANT_NULL] = {
    [VARIANT_BOOLEAN] = "boolean",     [VARIANT_NUMBER] = "number",
    [VARIANT_STRING] = "string",       [VARIANT_BINARY] = "binary",
    [VARIANT_DATE] = "date",           [VARIANT_TIME] = "time",
    [VARIANT_TIMESTAMP] = "timestamp", [VARIANT_TIMESTAMPTZ] = "timestamptz",
    [VARIANT_UUID] = "uuid",           [VARIANT_ARRAY] = "array",
    [VARIANT_OBJECT] = "object"};

typedef struct Case {
    VariantComparison comparison;
    VariantKind kind; /* VARIANT_NULL if it does not matter */
} Case;

static bool is_instant(VariantKind kind) {
    return kind == VARIANT_DATE || kind == VARIANT_TIMESTAMP || kind == VARIANT_TIMESTAMPTZ;
}

static VariantKind kind_of(const Type *type) {
    VariantKind kind;
    if (type_is_unnamed_struct(type)) return VARIANT_ARRAY;
    return variant_kind_of_type(type, &kind) ? kind : VARIANT_NULL;
}

Status variant_comparand_text(Arena *arena, VariantComparison comparison, const Type *plain, Str *out) {
    VariantKind kind = kind_of(plain);
    assert(kind != VARIANT_NULL);
    if (comparison == VARIANT_BY_LESS_EQUAL && kind != VARIANT_DATE) comparison = VARIANT_BY_LESS;
    Text text = {.arena = arena};
    text_add_c(&text, operators[comparison]);
    if (comparison != VARIANT_BY_EQUALITY || is_instant(kind)) text_printf(&text, " %s", kind_names[kind]);
    return text_finish(&text, out);
}

static Case case_of(Str which) {
    const char *space = memchr(which.ptr, ' ', which.len);
    Case result = {VARIANT_BY_EQUALITY, VARIANT_NULL};
    if (!space) return result;
    size_t at = (size_t)(space - which.ptr);
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (str_equal((Str){which.ptr, at}, str_from_c(operators[i]))) result.comparison = (VariantComparison)i;
    for (size_t i = 0; i < COUNT_OF(kind_names); i++)
        if (str_equal((Str){space + 1, which.len - at - 1}, str_from_c(kind_names[i]))) result.kind = (VariantKind)i;
    return result;
}

static bool converts(Case which, VariantKind kind) {
    return kind != which.kind && is_instant(kind) && is_instant(which.kind);
}

static bool admits(Case which, VariantKind kind) {
    return kind != VARIANT_NULL && (kind == which.kind || which.comparison == VARIANT_BY_EQUALITY);
}

bool variant_comparand_keeps(Str which, const Type *type) {
    Case parsed = case_of(which);
    return admits(parsed, kind_of(type)) && !converts(parsed, kind_of(type));
}

static Status convert(const ScalarCall *call, TypeId to, Value *value) {
    return cast_value_in(call_overload(call)->zone, call->arena, call->error, value, type_of(to), CAST_OR_NULL, value);
}

static Status round_to_date(const ScalarCall *call, VariantComparison comparison, Value *value) {
    TRY(convert(call, type_has_nanos(value->type) ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP, value));
    int64_t ticks = (int64_t)value->integer;
    bool is_midnight = !timestamp_is_finite(ticks) || ticks % type_ticks_per_day(value->type) == 0;
    if (!is_midnight && comparison == VARIANT_BY_EQUALITY) return STATUS_OK;
    TRY(convert(call, TYPE_DATE, value));
    value->integer += !is_midnight && comparison == VARIANT_BY_LESS_EQUAL;
    return STATUS_OK;
}

static Status convert_instant(const ScalarCall *call, Case which, VariantBuilder *builder, Str *variant,
                              uint8_t *valid) {
    Value value;
    TRY(variant_ref_scalar(call->arena, variant_root(*variant), &value));
    if (which.kind == VARIANT_DATE)
        TRY(round_to_date(call, which.comparison, &value));
    else if (which.kind == VARIANT_TIMESTAMP)
        TRY(convert(call, type_has_nanos(value.type) ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP, &value));
    else
        TRY(convert(call, type_has_nanos(value.type) ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ, &value));
    if (value.is_null) return STATUS_OK; /* A date beyond all timestamps stays another kind. */
    *valid = 1;
    variant_add_value(builder, &value);
    return variant_finish(builder, call->error, variant);
}

static Status comparand(const ScalarCall *call, Vector *out) {
    Case which = case_of(*(const Str *)call->args[1].data);
    Str *variants = memcpy(out->data, call->args[0].data, call->row_count * sizeof(Str));
    VariantBuilder builder = variant_builder(call->arena);
    TRY(ARENA_ARRAY(call->arena, call->row_count, &out->valid));
    for (uint32_t row = 0; row < call->row_count; row++) {
        VariantKind kind = vector_is_null(call->args, row) ? VARIANT_NULL : variant_kind(variants[row]);
        out->valid[row] = admits(which, kind);
        if (converts(which, kind)) TRY(convert_instant(call, which, &builder, &variants[row], &out->valid[row]));
    }
    return STATUS_OK;
}

static Status prepare(ScalarBinding *binding, Overload *chosen) {
    if (!is_instant(case_of(binding->args[1].constant->bytes).kind)) chosen->flags |= FUNCTION_KEEPS_ORDER;
    return STATUS_OK;
}

const ScalarFunction function_variant_comparand = {"variant_comparand", NULL, "variant_comparand(variant, case)", NULL,
                                                   OVERLOADS({{TYPE_VARIANT, TYPE_VARCHAR},
                                                              TYPE_VARIANT,
                                                              .kernel = comparand,
                                                              .flags = FUNCTION_CANNOT_FAIL,
                                                              .prepare = prepare})};
