#include "types/coerce.h"

#include "types/calendar.h"
#include "types/decimal.h"

typedef enum Purpose { FOR_HOLDING, FOR_COMPARING } Purpose;

static bool integer_type_holds(const Type *wide, const Type *narrow) {
    IntegerRange outer = type_range(wide), inner = type_range(narrow);
    return outer.min <= inner.min && outer.max >= inner.max;
}

bool type_converts_implicitly(const Type *from, TypeId to) {
    if (from->id == to || from->id == TYPE_NULL) return true;
    if (to == TYPE_DECIMAL) return type_is_integer(from);
    if (to > TYPE_INTERVAL) return false;
    const Type *target = type_of(to);
    if (type_is_integer(target)) return type_is_integer(from) && integer_type_holds(target, from);
    if (type_is_float(target)) return type_is_numeric(from) && from->id != TYPE_DOUBLE;
    if (!type_is_timestamp(target)) return false;
    return from->id == TYPE_DATE || (type_is_timestamp(from) && type_is_zoned(from) <= type_is_zoned(target));
}

bool type_fits_variant(const Type *type) {
    if (type->id == TYPE_MAP) {
        TypeId key = type_element(type)->fields[0].type->id;
        if (key != TYPE_VARCHAR && key != TYPE_NULL) return false;
    }
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!type_fits_variant(type->fields[i].type)) return false;
    return type->id != TYPE_INTERVAL;
}

const Field *type_find_field(const Type *type, Str name, uint32_t likely) {
    if (likely < type->field_count && str_equal(type->fields[likely].name, name)) return &type->fields[likely];
    const Field *found = NULL;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (str_equal(type->fields[i].name, name)) return &type->fields[i];
        if (!found && str_equal_nocase(type->fields[i].name, name)) found = &type->fields[i];
    }
    return found;
}

static const Type *common_integer(const Type *a, const Type *b) {
    if (integer_type_holds(a, b)) return a;
    if (integer_type_holds(b, a)) return b;
    TypeId id = TYPE_SMALLINT;
    while (!integer_type_holds(type_of(id), a) || !integer_type_holds(type_of(id), b)) id++;
    return type_of(id);
}

/* When 38 digits are too few, two decimals that are to be held give up fractional ones. Otherwise none are lost, and
 * it is the cast of a large value that fails. */
static Status common_decimal(Arena *arena, const Type *a, const Type *b, Purpose purpose, const Type **out) {
    uint32_t whole_a = type_digits(a) - a->scale, whole_b = type_digits(b) - b->scale;
    uint32_t whole = MAX(whole_a, whole_b), scale = MAX(a->scale, b->scale);
    if (purpose == FOR_HOLDING && a->id == b->id) scale = MIN(scale, DECIMAL_MAX_DIGITS - whole);
    return type_decimal(arena, MIN(whole + scale, DECIMAL_MAX_DIGITS), scale, out);
}

static Status common_number(Arena *arena, const Type *a, const Type *b, Purpose purpose, const Type **out) {
    if (type_is_float(a) || type_is_float(b))
        *out = type_of(a->id == TYPE_DOUBLE || b->id == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT);
    else if (a->id == TYPE_DECIMAL || b->id == TYPE_DECIMAL)
        return common_decimal(arena, a, b, purpose, out);
    else
        *out = common_integer(a, b);
    return STATUS_OK;
}

static const Type *common_timestamp(const Type *a, const Type *b) {
    bool has_nanos = type_has_nanos(a) || type_has_nanos(b);
    if (type_is_zoned(a) || type_is_zoned(b)) return type_of(has_nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ);
    return type_of(has_nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP);
}

static Status common(Arena *arena, const Type *a, const Type *b, Purpose purpose, const Type **out);

/* The fields of `a`, then those that only `b` has. */
static Status common_struct(Arena *arena, const Type *a, const Type *b, Purpose purpose, const Type **out) {
    bool by_position = type_is_unnamed_struct(a) || type_is_unnamed_struct(b);
    if (by_position && a->field_count != b->field_count) return STATUS_OK;
    Field *fields;
    TRY(ARENA_ARRAY(arena, a->field_count + b->field_count, &fields));
    uint32_t count = a->field_count;
    for (uint32_t i = 0; i < count; i++) fields[i] = a->fields[i];
    for (uint32_t i = 0; i < b->field_count; i++) {
        const Field *other = &b->fields[i], *match = by_position ? &a->fields[i] : type_find_field(a, other->name, i);
        if (!match) {
            fields[count++] = *other;
            continue;
        }
        Field *field = &fields[match - a->fields];
        if (!field->name.len) field->name = other->name;
        TRY(common(arena, field->type, other->type, purpose, &field->type));
        if (!field->type) return STATUS_OK;
    }
    return type_struct(arena, fields, count, out);
}

static Status common_nested(Arena *arena, const Type *a, const Type *b, Purpose purpose, const Type **out) {
    if (a->id == TYPE_STRUCT) return common_struct(arena, a, b, purpose, out);
    const Type *element;
    TRY(common(arena, type_element(a), type_element(b), purpose, &element));
    if (!element) return STATUS_OK;
    if (a->id == TYPE_LIST) return type_list(arena, element, out);
    return type_map(arena, element->fields[0].type, element->fields[1].type, out);
}

static bool yields_to(const Type *weak, const Type *strong, Purpose purpose) {
    if (weak->id == TYPE_NULL) return true;
    if (strong->id == TYPE_VARIANT) return type_fits_variant(weak);
    if (weak->id == TYPE_BOOLEAN) return purpose == FOR_HOLDING ? type_is_integer(strong) : type_is_numeric(strong);
    return weak->id == TYPE_VARCHAR && purpose == FOR_COMPARING && strong->id != TYPE_NULL;
}

static bool is_instant(const Type *type) { return type->id == TYPE_DATE || type_is_timestamp(type); }

static Status common(Arena *arena, const Type *a, const Type *b, Purpose purpose, const Type **out) {
    *out = NULL;
    if (type_equal(a, b) || yields_to(b, a, purpose))
        *out = a;
    else if (yields_to(a, b, purpose))
        *out = b;
    else if (type_is_numeric(a) && type_is_numeric(b))
        return common_number(arena, a, b, purpose, out);
    else if (is_instant(a) && is_instant(b))
        *out = common_timestamp(a, b);
    else if (type_is_time(a) && type_is_time(b))
        *out = type_of(TYPE_TIME_NS);
    else if (type_is_nested(a) && a->id == b->id)
        return common_nested(arena, a, b, purpose, out);
    return STATUS_OK;
}

Status type_common(Arena *arena, const Type *a, const Type *b, const Type **out) {
    return common(arena, a, b, FOR_HOLDING, out);
}

Status type_common_for_comparison(Arena *arena, const Type *a, const Type *b, const Type **out) {
    return common(arena, a, b, FOR_COMPARING, out);
}
