/* variant/shredding.c: count the types at each path of a sample, give each path its commonest, drop the rare keys, and
 * keep the most frequent leaves.
 *
 * The choice holds for a whole file, so it is generous: integers are BIGINT and decimals have all the digits of their
 * width. It keeps to what Spark and DuckDB read too: no column of times, nanoseconds or UUIDs, and no two fields whose
 * names differ only in case. */
#include "variant/shredding.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/index.h"
#include "types/calendar.h"
#include "types/characters.h"
#include "types/decimal.h"

#define SAMPLE_ROWS 8192
#define MAX_PATHS 50000
#define RARE_IN_OBJECTS 100 /* a key is rare below one in this many of its objects, */
#define RARE_IN_ROWS 500    /* or of the rows */
#define OBJECT_LEVELS 2
#define ARRAY_LEVELS 3

/* Conversion */

bool shredding_allows(const Type *type) {
    bool is_odd_integer = type->id >= TYPE_HUGEINT && type->id <= TYPE_UBIGINT;
    return !is_odd_integer && type->id != TYPE_TIME_NS && type->id < TYPE_INTERVAL;
}

static bool is_exact(TypeId id) { return (id >= TYPE_TINYINT && id <= TYPE_HUGEINT) || id == TYPE_DECIMAL; }

static bool scale_into(Value *scalar, Int128 factor, IntegerRange range) {
    Int128 scaled;
    if (fits_int64(scalar->integer) && fits_int64(factor))
        scaled = (Int128)(int64_t)scalar->integer * (int64_t)factor;
    else if (__builtin_mul_overflow(scalar->integer, factor, &scaled))
        return false;
    if (!range_holds(range, scaled)) return false;
    scalar->integer = scaled;
    return true;
}

bool shredding_convert_other(Value *scalar, const Type *type) {
    const Type *own = scalar->type;
    if (is_exact(own->id) && is_exact(type->id))
        return own->scale <= type->scale &&
               scale_into(scalar, powers_of_ten[type->scale - own->scale], type_range(type));
    bool wants_nanos = (own->id == TYPE_TIMESTAMP && type->id == TYPE_TIMESTAMP_NS) ||
                       (own->id == TYPE_TIMESTAMPTZ && type->id == TYPE_TIMESTAMPTZ_NS);
    return wants_nanos && scale_into(scalar, NANOS_PER_MICRO, (IntegerRange){-INT64_MAX + 1, INT64_MAX - 1});
}

/* Counting */

typedef struct Path Path;
struct Path {
    Path *parent;
    Str key;
    uint32_t number, levels;
    uint32_t value_count, row_count, last_row;
    uint32_t field_count;          /* in all of its objects */
    uint32_t counts[TYPE_MAP + 1]; /* exact numbers are all under BIGINT */
    uint8_t whole_digits, scale;   /* the most that an exact number had */
    bool needs_decimal;
    LIST_OF(Path *) fields;
    Path *element;
    TypeId choice;
    bool is_kept;
};

typedef struct Survey {
    Arena *arena;
    ShreddingLimits limits;
    LIST_OF(Path *) paths;
    LIST_OF(Path *) leaves;
    HashIndex index; /* of the fields, by parent and key */
    uint32_t row_count;
} Survey;

static Status new_path(Survey *survey, Path *parent, Str key, uint32_t levels, Path **out) {
    TRY(ARENA_NEW(survey->arena, out));
    **out = (Path){.parent = parent, .key = key, .number = survey->paths.count, .levels = levels};
    return LIST_PUSH(survey->arena, &survey->paths, *out);
}

/* NULL if there are too many paths. */
static Status find_field(Survey *survey, Path *object, Str key, Path **out) {
    uint64_t hash = hash_combine(hash_bytes(key.ptr, key.len), object->number);
    uint32_t cursor = 0;
    for (uint32_t at; (at = hash_index_next(&survey->index, hash, &cursor)) != INDEX_NONE;) {
        *out = survey->paths.items[at];
        if ((*out)->parent == object && str_equal((*out)->key, key)) return STATUS_OK;
    }
    *out = NULL;
    if (survey->paths.count >= MAX_PATHS) return STATUS_OK;
    TRY(new_path(survey, object, key, object->levels + OBJECT_LEVELS, out));
    TRY(hash_index_add(survey->arena, &survey->index, hash, (*out)->number));
    return LIST_PUSH(survey->arena, &object->fields, *out);
}

static void count_number(Path *path, Value number) {
    if (!is_exact(number.type->id)) {
        path->counts[number.type->id]++;
        return;
    }
    uint8_t scale = number.type->scale;
    path->counts[TYPE_BIGINT]++;
    path->needs_decimal |= number.type->id != TYPE_BIGINT;
    path->scale = MAX(path->scale, scale);
    while (path->whole_digits + scale < DECIMAL_MAX_DIGITS &&
           integer_magnitude(number.integer) >= (UInt128)powers_of_ten[path->whole_digits + scale])
        path->whole_digits++;
}

static Status count_value(Survey *survey, Path *path, VariantRef ref) {
    path->value_count++;
    path->row_count += path->last_row != survey->row_count;
    path->last_row = survey->row_count;
    if (variant_ref_kind(ref) == VARIANT_NUMBER) {
        count_number(path, variant_ref_number(ref));
        return STATUS_OK;
    }
    TypeId type = variant_ref_type(ref);
    path->counts[type]++;
    if ((type != TYPE_LIST && type != TYPE_STRUCT) || path->levels + ARRAY_LEVELS >= survey->limits.levels)
        return STATUS_OK;
    VariantRef key, item;
    for (VariantItems items = variant_items(ref); variant_items_next(&items, &key, &item);) {
        Path *part = path->element;
        if (type == TYPE_STRUCT) {
            Value text;
            TRY(variant_ref_scalar(survey->arena, key, &text));
            TRY(find_field(survey, path, text.bytes, &part));
            path->field_count++;
        } else if (!part) {
            TRY(new_path(survey, path, (Str){0}, path->levels + ARRAY_LEVELS, &part));
            path->element = part;
        }
        if (part) TRY(count_value(survey, part, item));
    }
    return STATUS_OK;
}

/* Rows are picked by a hash of their number, as a fixed stride could fall in step with the data. */
static Status count_sample(Survey *survey, Path *root, const Vector *vectors, uint32_t vector_count) {
    uint64_t present = 0, number = 0;
    for (uint32_t i = 0; i < vector_count; i++)
        for (uint32_t row = 0; row < vectors[i].count; row++) present += !vector_is_null(&vectors[i], row);
    for (uint32_t i = 0; present && i < vector_count; i++) {
        for (uint32_t row = 0; row < vectors[i].count; row++) {
            if (vector_is_null(&vectors[i], row) || hash_word(number++) % present >= SAMPLE_ROWS) continue;
            survey->row_count++;
            TRY(count_value(survey, root, variant_root(((const Str *)vectors[i].data)[row])));
        }
    }
    return STATUS_OK;
}

/* Choosing */

static TypeId commonest_type(const Path *path) {
    static const TypeId candidates[] = {TYPE_STRUCT,    TYPE_LIST,        TYPE_VARCHAR, TYPE_BIGINT,
                                        TYPE_DOUBLE,    TYPE_FLOAT,       TYPE_BOOLEAN, TYPE_DATE,
                                        TYPE_TIMESTAMP, TYPE_TIMESTAMPTZ, TYPE_BLOB};
    TypeId best = TYPE_VARIANT;
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (path->counts[candidates[i]] > path->counts[best]) best = candidates[i];
    return best;
}

static int by_frequency(const void *a, const void *b) {
    const Path *left = *(Path *const *)a, *right = *(Path *const *)b;
    if (left->row_count != right->row_count) return left->row_count > right->row_count ? -1 : 1;
    return left->number < right->number ? -1 : 1;
}

static bool is_usual(const Path *field) {
    return (uint64_t)field->value_count * 2 >= field->parent->counts[TYPE_STRUCT];
}

static bool is_rare(const Survey *survey, const Path *field) {
    return (field->value_count == 1 && !is_usual(field)) ||
           (uint64_t)field->value_count * RARE_IN_OBJECTS < field->parent->counts[TYPE_STRUCT] ||
           (uint64_t)field->row_count * RARE_IN_ROWS < survey->row_count;
}

/* Whether most of its fields, the usual ones aside, have rare keys: then the keys are data, not a schema. */
static bool is_map_like(const Survey *survey, const Path *object) {
    uint64_t usual = 0, middling = 0;
    for (uint32_t i = 0; i < object->fields.count; i++) {
        const Path *field = object->fields.items[i];
        if (!is_rare(survey, field)) *(is_usual(field) ? &usual : &middling) += field->value_count;
    }
    return middling * 2 < object->field_count - usual;
}

/* False if the key is empty, has a control character, or is an earlier one in another case. */
static Status claim_name(Arena *arena, NameIndex *taken, Str key, bool *out) {
    *out = key.len > 0;
    for (size_t i = 0; i < key.len; i++) *out &= (uint8_t)key.ptr[i] >= ' ';
    if (!*out) return STATUS_OK;
    char *room;
    TRY(ARENA_BYTES(arena, case_change_max_bytes(key), &room));
    Str lower = characters_change_case(key, LOWER_CASE, room);
    *out = name_index_find(taken, lower) == INDEX_NONE;
    return name_index_set(arena, taken, lower, 0);
}

static Status choose_path(Survey *survey, Path *path);

static Status choose_fields(Survey *survey, Path *object) {
    bool only_usual = is_map_like(survey, object), is_free;
    NameIndex taken = {0};
    if (object->fields.count) qsort(object->fields.items, object->fields.count, sizeof(Path *), by_frequency);
    for (uint32_t i = 0; i < object->fields.count; i++) {
        Path *field = object->fields.items[i];
        if (is_rare(survey, field) || (only_usual && !is_usual(field))) continue;
        TRY(claim_name(survey->arena, &taken, field->key, &is_free));
        if (is_free) TRY(choose_path(survey, field));
    }
    return STATUS_OK;
}

/* List the leaves at or below the path. A container with none below it is one, and stays encoded. */
static Status choose_path(Survey *survey, Path *path) {
    uint32_t leaves_before = survey->leaves.count;
    path->choice = commonest_type(path);
    if (path->choice == TYPE_STRUCT) TRY(choose_fields(survey, path));
    if (path->choice == TYPE_LIST && path->element) TRY(choose_path(survey, path->element));
    if (survey->leaves.count > leaves_before) return STATUS_OK;
    if (path->choice == TYPE_STRUCT || path->choice == TYPE_LIST) path->choice = TYPE_VARIANT;
    return LIST_PUSH(survey->arena, &survey->leaves, path);
}

static Status type_of_path(Arena *arena, const Path *path, const Type **out) {
    if (path->choice == TYPE_LIST) {
        TRY(type_of_path(arena, path->element, out));
        return type_list(arena, *out, out);
    }
    if (path->choice == TYPE_STRUCT) {
        LIST_OF(Field) fields = {0};
        for (uint32_t i = 0; i < path->fields.count; i++) {
            Field field;
            if (!path->fields.items[i]->is_kept) continue;
            TRY(str_copy(arena, path->fields.items[i]->key, &field.name));
            TRY(type_of_path(arena, path->fields.items[i], &field.type));
            TRY(LIST_PUSH(arena, &fields, field));
        }
        return type_struct(arena, fields.items, fields.count, out);
    }
    if (path->choice == TYPE_BIGINT && path->needs_decimal) {
        uint32_t precision =
            path->whole_digits + path->scale <= DECIMAL_I64_DIGITS ? DECIMAL_I64_DIGITS : DECIMAL_MAX_DIGITS;
        return type_decimal(arena, precision, MIN(path->scale, precision - path->whole_digits), out);
    }
    *out = type_of(path->choice);
    return STATUS_OK;
}

Status shredding_choose(Arena *arena, Arena *scratch, const Vector *vectors, uint32_t vector_count,
                        ShreddingLimits limits, const Type **out) {
    Survey survey = {.arena = scratch, .limits = limits};
    Path *root;
    TRY(new_path(&survey, NULL, (Str){0}, 0, &root));
    TRY(count_sample(&survey, root, vectors, vector_count));
    TRY(choose_path(&survey, root));
    qsort(survey.leaves.items, survey.leaves.count, sizeof(Path *), by_frequency);
    for (uint32_t i = 0; i < MIN(survey.leaves.count, limits.leaves); i++)
        for (Path *path = survey.leaves.items[i]; path; path = path->parent) path->is_kept = true;
    *out = type_of(TYPE_VARIANT);
    return root->is_kept ? type_of_path(arena, root, out) : STATUS_OK;
}
