/* function/cast.c: finds the family that converts between two types, and hands it flat vectors. */
#include "function/cast/family.h"
#include "function/scalar.h"
#include "types/value_text.h"

static const CastFamily *find_family(const Type *from, const Type *to) {
    static const CastFamily *const families[] = {&to_variant_casts, &from_variant_casts, &number_casts,
                                                 &time_casts,       &to_text_casts,      &from_text_casts,
                                                 &uuid_casts,       &nested_casts,       &nested_from_text_casts};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (families[i]->covers(from, to)) return families[i];
    return NULL;
}

static bool is_trivial(const Type *from, const Type *to) { return from->id == TYPE_NULL || type_equal(from, to); }

bool cast_exists(const Type *from, const Type *to) { return is_trivial(from, to) || find_family(from, to); }

/* Between an instant and the clock, order survives only where the zone's clock never steps back or skips. */
static bool zone_keeps_order(const Zone *zone, const Type *from, const Type *to) {
    if (type_is_zoned(from) == type_is_zoned(to) || zone_is_fixed(zone) || from->id == TYPE_DATE) return true;
    return to->id == TYPE_DATE && zone_dates_ascend(zone);
}

uint32_t cast_flags(const Zone *zone, const Type *from, const Type *to) {
    if (is_trivial(from, to)) return FUNCTION_CANNOT_FAIL | FUNCTION_KEEPS_ORDER;
    const CastFamily *family = find_family(from, to);
    uint32_t flags = family && family->flags ? family->flags(from, to) : 0;
    return zone_keeps_order(zone, from, to) ? flags : flags & ~(uint32_t)FUNCTION_KEEPS_ORDER;
}

static const char *expected_form(const Type *to) {
    switch (to->id) {
    case TYPE_BLOB: return "ASCII, with \\xHH for other bytes";
    case TYPE_DATE: return "YYYY-MM-DD";
    case TYPE_TIME:
    case TYPE_TIME_NS: return "HH:MM[:SS[.fraction]]";
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NS:
    case TYPE_TIMESTAMPTZ:
    case TYPE_TIMESTAMPTZ_NS: return "YYYY-MM-DD[ HH:MM[:SS[.fraction]][+HH[:MM] or a zone's name]]";
    case TYPE_INTERVAL: return "like '1 year 2 days 03:00:00'";
    default: return NULL;
    }
}

Status cast_give_null(const Cast *cast, uint32_t row) {
    Vector *out = cast->out;
    if (out->valid == cast->in->valid) TRY(vector_own_validity(cast->arena, out));
    out->valid[row] = 0;
    return STATUS_OK;
}

Status cast_reject(const Cast *cast, uint32_t row) {
    if (cast->mode == CAST_OR_NULL) return cast_give_null(cast, row);
    const Vector *out = cast->out;
    Value value;
    TRY(vector_get(cast->arena, cast->in, row, &value));
    const char *form = value.type->id == TYPE_VARCHAR ? expected_form(out->type) : NULL;
    if (cast->is_sparks)
        error_hint(cast->error, "try_variant_get gives NULL for a value that does not convert.");
    else if (form)
        error_hint(cast->error, "The form is %s. TRY_CAST gives NULL for a value that does not convert.", form);
    else
        error_hint(cast->error, "TRY_CAST gives NULL for a value that does not convert.");
    const char *reason = type_is_numeric(value.type) ? ": out of range"
                         : out->type->id == TYPE_MAP ? ": it must be a map whose keys are unique and not NULL"
                                                     : "";
    return error_set(cast->error, STATUS_VALUE, "cannot convert %s to %s%s", value_describe(cast->arena, &value),
                     type_name(cast->arena, out->type), reason);
}

Status cast_each_value(const Cast *cast, ValueConverter *convert) {
    const Vector *in = cast->in;
    Vector *out = cast->out;
    memset(out->data, 0, in->count * physical_bytes(out->type->physical));
    for (uint32_t row = 0; row < in->count; row++) {
        if (cast_skips(cast, row)) continue;
        Value from = value_load(in->type, in->data, row), to = {.type = out->type};
        if (convert(cast, &from, &to))
            value_store(&to, out->data, row);
        else
            TRY(cast_reject(cast, row));
    }
    return STATUS_OK;
}

Status cast_run(const Cast *how, const CastFamily *family, const Vector *vector, const Type *to, Vector *out) {
    uint32_t count = vector->count;
    if (!count) return vector_from_values(how->arena, to, NULL, 0, out);
    bool is_constant = vector->kind == VECTOR_CONSTANT;
    Vector flat = *vector, result;
    if (is_constant) flat.count = 1;
    TRY(vector_flatten(how->arena, &flat, &flat));
    TRY(vector_new(how->arena, to, flat.count, &result));
    result.valid = flat.valid;
    TRY(family->run(&(Cast){how->arena, how->error, how->mode, &flat, &result, how->zone, how->is_sparks}));
    if (is_constant) result.kind = VECTOR_CONSTANT;
    result.count = count;
    *out = result;
    return STATUS_OK;
}

Status cast_vector_in(const Zone *zone, Arena *arena, Error *error, const Vector *vector, const Type *to, CastMode mode,
                      Vector *out) {
    if (type_equal(vector->type, to)) {
        *out = *vector;
        return STATUS_OK;
    }
    if (vector->type->id == TYPE_NULL) return vector_nulls(arena, to, vector->count, out);
    const CastFamily *family = find_family(vector->type, to);
    if (!family && vector->count)
        return error_set(error, STATUS_BIND, "cannot cast %s to %s", type_name(arena, vector->type),
                         type_name(arena, to));
    return cast_run(&(Cast){.arena = arena, .error = error, .mode = mode, .zone = zone}, family, vector, to, out);
}

Status cast_value_in(const Zone *zone, Arena *arena, Error *error, const Value *value, const Type *to, CastMode mode,
                     Value *out) {
    Vector vector;
    TRY(vector_constant(arena, value, 1, &vector));
    TRY(cast_vector_in(zone, arena, error, &vector, to, mode, &vector));
    return vector_get(arena, &vector, 0, out);
}

Status cast_vector(Arena *arena, Error *error, const Vector *vector, const Type *to, CastMode mode, Vector *out) {
    return cast_vector_in(NULL, arena, error, vector, to, mode, out);
}

Status cast_value(Arena *arena, Error *error, const Value *value, const Type *to, CastMode mode, Value *out) {
    return cast_value_in(NULL, arena, error, value, to, mode, out);
}
