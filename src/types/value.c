#include "types/value.h"

#include "base/hash.h"
#include "base/pacer.h"
#include "types/variant.h"

Value value_load(const Type *type, const void *data, size_t index) {
    Value value = {.type = type};
    switch (type->physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: value.real = real_load(type->physical, data, index); break;
    case PHYSICAL_STRING: value.bytes = ((const Str *)data)[index]; break;
    case PHYSICAL_INTERVAL: value.interval = ((const Interval *)data)[index]; break;
    default: value.integer = integer_load(type->physical, data, index); break;
    }
    return value;
}

void value_store(const Value *value, void *data, size_t index) {
    switch (value->type->physical) {
    case PHYSICAL_F32: ((float *)data)[index] = (float)value->real; break;
    case PHYSICAL_F64: ((double *)data)[index] = value->real; break;
    case PHYSICAL_STRING: ((Str *)data)[index] = value->bytes; break;
    case PHYSICAL_INTERVAL: ((Interval *)data)[index] = value->interval; break;
    default: integer_store(value->type->physical, data, index, value->integer); break;
    }
}

static int compare_integers(Int128 a, Int128 b) { return (a > b) - (a < b); }

int value_compare(const Value *a, const Value *b) {
    if (a->is_null || b->is_null) return a->is_null - b->is_null;
    switch (a->type->physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: return real_less(b->real, a->real) - real_less(a->real, b->real);
    case PHYSICAL_STRING: return compare_strings(a->type, a->bytes, b->bytes);
    case PHYSICAL_INTERVAL: return compare_integers(interval_micros(a->interval), interval_micros(b->interval));
    case PHYSICAL_LIST:
    case PHYSICAL_STRUCT:
        for (uint32_t i = 0; i < a->item_count && i < b->item_count; i++) {
            int order = value_compare(&a->items[i], &b->items[i]);
            if (order) return order;
        }
        return compare_integers(a->item_count, b->item_count);
    default: return compare_integers(a->integer, b->integer);
    }
}

static uint64_t hash_integer(Int128 integer) { return hash_word((uint64_t)integer ^ hash_word(integer >> 64)); }

uint64_t value_hash(const Value *value) {
    if (value->is_null) return 0;
    switch (value->type->physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: return hash_word(load_u64(&(double){real_canonical(value->real)}));
    case PHYSICAL_STRING: return hash_bytes(value->bytes.ptr, compared_bytes(value->type, value->bytes).len);
    case PHYSICAL_INTERVAL: return hash_integer(interval_micros(value->interval));
    case PHYSICAL_LIST:
    case PHYSICAL_STRUCT: {
        uint64_t hash = value->item_count;
        for (uint32_t i = 0; i < value->item_count; i++) hash = hash_combine(hash, value_hash(&value->items[i]));
        return hash;
    }
    default: return hash_integer(value->integer);
    }
}

bool value_identical(const Value *a, const Value *b) {
    if (!type_equal(a->type, b->type) || a->is_null != b->is_null) return false;
    if (a->is_null) return true;
    switch (a->type->physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: return load_u64(&a->real) == load_u64(&b->real);
    case PHYSICAL_STRING: return str_equal(a->bytes, b->bytes);
    case PHYSICAL_INTERVAL: return memcmp(&a->interval, &b->interval, sizeof a->interval) == 0;
    case PHYSICAL_LIST:
    case PHYSICAL_STRUCT:
        if (a->item_count != b->item_count) return false;
        for (uint32_t i = 0; i < a->item_count; i++)
            if (!value_identical(&a->items[i], &b->items[i])) return false;
        return true;
    default: return value_compare(a, b) == 0;
    }
}

Status value_copy(Arena *arena, const Value *value, Value *out) {
    Value copy = *value;
    if (!copy.is_null && copy.type->physical == PHYSICAL_STRING) TRY(str_copy(arena, value->bytes, &copy.bytes));
    if (!copy.is_null && type_is_nested(copy.type)) {
        Value *items;
        TRY(ARENA_ARRAY(arena, copy.item_count, &items));
        for (uint32_t i = 0; i < copy.item_count; i++) {
            TRY(pace_item(arena->budget, i));
            TRY(value_copy(arena, &value->items[i], &items[i]));
        }
        copy.items = items;
    }
    *out = copy;
    return STATUS_OK;
}
