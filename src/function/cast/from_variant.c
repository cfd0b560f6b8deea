/* function/cast/from_variant.c: casts from VARIANT, by Tally's rules or Spark's.
 *
 * A scalar converts as a value of its own type does. Those that have the target's type already are stored at once; the
 * rest are sorted into a vector for each type, and cast as that. An array or object is taken apart into vectors of
 * Variants, which are cast in turn. The Variant null gives NULL. */
#include "function/cast/family.h"
#include "function/variant.h"
#include "function/variant_vector.h"
#include "types/calendar.h"
#include "types/coerce.h"
#include "types/number_text.h"
#include "types/value_text.h"

/* decimal_to_double rounds only once for a decimal with no more digits than this, in all or after the point. */
#define EXACT_DOUBLE_DIGITS 15
#define EXACT_DOUBLE_SCALE 9

/* Scalars that wait for their own type's cast. */
typedef struct Waiting {
    Value *values;
    uint32_t *rows;
    uint32_t count;
} Waiting;

static Status defer(const Cast *cast, Waiting *waiting, const Value *value, uint32_t row) {
    if (!waiting->rows) {
        TRY(ARENA_ARRAY(cast->arena, cast->in->count - row, &waiting->values));
        TRY(ARENA_ARRAY(cast->arena, cast->in->count - row, &waiting->rows));
    }
    waiting->values[waiting->count] = *value;
    waiting->rows[waiting->count++] = row;
    return STATUS_OK;
}

/* Put the rows of `part` in these places of the result. */
static Status merge_part(const Cast *cast, const Vector *part, const uint32_t *rows) {
    Vector *out = cast->out;
    if (type_is_nested(out->type)) {
        uint32_t *order, count = out->count;
        TRY(ARENA_ARRAY(cast->arena, count, &order));
        for (uint32_t row = 0; row < count; row++) order[row] = row;
        for (uint32_t i = 0; i < part->count; i++) order[rows[i]] = count + i;
        TRY(vector_concat(cast->arena, (Vector[]){*out, *part}, 2, out));
        return vector_take(cast->arena, out, order, count, out);
    }
    size_t bytes = physical_bytes(out->type->physical);
    for (uint32_t i = 0; i < part->count; i++) {
        if (vector_is_null(part, i))
            TRY(cast_give_null(cast, rows[i]));
        else
            bytes_copy((char *)out->data + rows[i] * bytes, (const char *)part->data + i * bytes, bytes);
    }
    return STATUS_OK;
}

static Status cast_part(const Cast *cast, Vector *part, const uint32_t *rows) {
    const Type *to = cast->out->type;
    if (cast->is_sparks ? !spark_casts.covers(part->type, to) : !cast_exists(part->type, to)) {
        for (uint32_t i = 0; i < part->count; i++) TRY(cast_reject(cast, rows[i]));
        return STATUS_OK;
    }
    if (cast->is_sparks && !spark_cast_is_plain(part->type, to))
        TRY(cast_run(cast, &spark_casts, part, to, part));
    else
        TRY(cast_vector_in(cast->zone, cast->arena, cast->error, part, to, cast->mode, part));
    return merge_part(cast, part, rows);
}

static Status cast_waiting(const Cast *cast, Waiting *waiting) {
    uint32_t *rows;
    TRY(ARENA_ARRAY(cast->arena, waiting->count, &rows));
    while (waiting->count) {
        Vector part;
        TRY(vector_new(cast->arena, waiting->values[0].type, waiting->count, &part));
        uint32_t left = 0;
        part.count = 0;
        for (uint32_t i = 0; i < waiting->count; i++) {
            if (type_equal(waiting->values[i].type, part.type)) {
                value_store(&waiting->values[i], part.data, part.count);
                rows[part.count++] = waiting->rows[i];
            } else {
                waiting->values[left] = waiting->values[i];
                waiting->rows[left++] = waiting->rows[i];
            }
        }
        waiting->count = left;
        TRY(cast_part(cast, &part, rows));
    }
    return STATUS_OK;
}

/* JSON's 0.30000000000000004 is a decimal, and must give the double that it was written from. */
static double decimal_to_nearest_double(const Value *decimal) {
    uint32_t scale = decimal->type->scale;
    if (scale <= EXACT_DOUBLE_SCALE ||
        (scale <= EXACT_DOUBLE_DIGITS && integer_magnitude(decimal->integer) <= DOUBLE_EXACT_MAX))
        return decimal_to_double(decimal->integer, scale);
    char digits[FORMAT_MAX_BYTES];
    double real = 0;
    real_parse((Str){digits, (size_t)(decimal_format(decimal->integer, scale, digits) - digits)}, PHYSICAL_F64, &real);
    return real;
}

static Status give_json(const Cast *cast, uint32_t row) {
    Value variant = value_load(cast->in->type, cast->in->data, row);
    Text text = {.arena = cast->arena};
    value_write_json(cast->zone, &variant, &text);
    return text_finish(&text, &((Str *)cast->out->data)[row]);
}

static Status give_scalar(const Cast *cast, VariantRef ref, uint32_t row, Waiting *waiting) {
    const Type *to = cast->out->type;
    Value value;
    TRY(variant_ref_scalar(cast->arena, ref, &value));
    TypeId id = value.type->id;
    if (id == TYPE_BIGINT && type_is_integer(to) && range_holds(type_range(to), value.integer))
        integer_store(to->physical, cast->out->data, row, value.integer);
    else if (to->id == TYPE_DOUBLE && (id == TYPE_BIGINT || id == TYPE_DECIMAL))
        ((double *)cast->out->data)[row] = decimal_to_nearest_double(&value);
    else if (id == to->id && id != TYPE_DECIMAL)
        value_store(&value, cast->out->data, row);
    else
        return defer(cast, waiting, &value, row);
    return STATUS_OK;
}

static Status cast_children(const Cast *cast, const Type *to, Vector *variants) {
    if (to->id == TYPE_VARIANT) return STATUS_OK;
    return cast_run(cast, &from_variant_casts, variants, to, variants);
}

static Status fill_lists(const Cast *cast) {
    TRY(variants_split(cast->arena, cast->in, VARIANT_ARRAY, cast->out));
    return cast_children(cast, type_element(cast->out->type), cast->out->children);
}

static Status fill_maps(const Cast *cast) {
    TRY(variants_split(cast->arena, cast->in, VARIANT_OBJECT, cast->out));
    const Field *parts = type_element(cast->out->type)->fields;
    Vector *keys = cast->out->children->children, *values = keys + 1;
    TRY(cast_children(cast, parts[1].type, values));
    if (parts[0].type->id == TYPE_VARCHAR) return STATUS_OK;
    TRY(cast_vector_in(cast->zone, cast->arena, cast->error, keys, parts[0].type, cast->mode, keys));
    return cast_check_map_keys(cast);
}

/* A field that the object lacks is NULL, and a key that the struct lacks is dropped. */
static Status fill_structs(const Cast *cast) {
    const Type *to = cast->out->type;
    for (uint32_t i = 0; i < to->field_count; i++) {
        Vector *field = &cast->out->children[i];
        TRY(vector_new(cast->arena, cast->in->type, cast->in->count, field));
        TRY(variants_step(cast->arena, cast->in, (VariantStep){.key = to->fields[i].name}, field));
        TRY(cast_children(cast, to->fields[i].type, field));
    }
    return STATUS_OK;
}

static Status run(const Cast *cast) {
    const Type *to = cast->out->type;
    VariantKind container = to->id == TYPE_LIST ? VARIANT_ARRAY : VARIANT_OBJECT;
    if (to->id != TYPE_STRUCT) memset(cast->out->data, 0, cast->in->count * physical_bytes(to->physical));
    if (type_is_nested(to))
        TRY((to->id == TYPE_LIST ? fill_lists : to->id == TYPE_MAP ? fill_maps : fill_structs)(cast));
    Waiting waiting = {0};
    for (uint32_t row = 0; row < cast->in->count; row++) {
        if (cast_skips(cast, row)) continue;
        VariantRef ref = variant_root(((const Str *)cast->in->data)[row]);
        VariantKind kind = variant_ref_kind(ref);
        if (kind == VARIANT_NULL)
            TRY(cast_give_null(cast, row));
        else if (kind != VARIANT_ARRAY && kind != VARIANT_OBJECT)
            TRY(give_scalar(cast, ref, row, &waiting));
        else if (to->id == TYPE_VARCHAR)
            TRY(give_json(cast, row));
        else if (!type_is_nested(to) || kind != container)
            TRY(cast_reject(cast, row));
    }
    return cast_waiting(cast, &waiting);
}

static bool covers(const Type *from, const Type *to) {
    if (from->id != TYPE_VARIANT || to->id == TYPE_NULL || type_is_unnamed_struct(to)) return false;
    for (uint32_t i = 0; i < to->field_count; i++)
        if (!cast_exists(from, to->fields[i].type)) return false;
    return true;
}

/* None keeps order: the string "10" is greater than the number 20. */
static uint32_t flags(const Type *from, const Type *to) {
    (void)from;
    return to->id == TYPE_VARCHAR ? FUNCTION_CANNOT_FAIL : 0;
}

const CastFamily from_variant_casts = {covers, flags, run};

/* A Variant's decimal has lost its trailing zeros, which show in its text and may in how it rounds to binary. */
static bool decimal_cast_is_plain(const Type *from, const Type *to) {
    if (!from->scale) return true;
    if (to->id == TYPE_DOUBLE) return from->scale <= EXACT_DOUBLE_SCALE || from->precision <= EXACT_DOUBLE_DIGITS;
    if (to->id == TYPE_FLOAT) return from->precision <= EXACT_DOUBLE_DIGITS;
    return to->id != TYPE_VARCHAR;
}

bool variant_cast_is_plain(const Type *from, const Type *to, bool is_sparks) {
    if (to->id == TYPE_VARIANT) return cast_exists(from, to);
    if (from->id == TYPE_LIST && to->id == TYPE_LIST) /* A NULL element would become the Variant null. */
        return type_element(to)->id != TYPE_VARIANT &&
               variant_cast_is_plain(type_element(from), type_element(to), is_sparks);
    if (type_is_nested(from) || from->id == TYPE_INTERVAL || !cast_exists(from, to)) return false;
    if (is_sparks && !spark_cast_is_plain(from, to)) return false;
    if (from->id == TYPE_DECIMAL) return decimal_cast_is_plain(from, to);
    /* Moving between an instant and the clock stops at the end of the range, which depends on the unit. */
    bool moves = type_is_zoned(from) != type_is_zoned(to) && to->id != TYPE_VARCHAR;
    return !(moves && type_has_nanos(from));
}
