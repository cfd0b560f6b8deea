/* function/row.h: writing a function one row at a time.
 *
 * A RowFunction reads its arguments with row_text, row_bigint and so on, and ends with one of the row_give calls.
 * The flags mean what they do for a kernel: with FUNCTION_CANNOT_FAIL it may be given the leftovers in a NULL slot. */
#pragma once

#include "base/pacer.h"
#include "function/overload.h"
#include "types/decimal.h"

/* Memory for the strings of a result, taken from the arena in large pieces. */
typedef struct StringHeap {
    char *at;
    size_t left;
    size_t paced_bytes; /* for row_pace */
} StringHeap;

struct Row {
    const ScalarCall *call;
    Vector *out;
    StringHeap *heap;
    uint32_t index;
};

/* Calls the overload's `row`. */
MUST_USE Status row_kernel(const ScalarCall *call, Vector *out);

/* The loop of row_kernel. A kernel that calls it with a constant `function` has that inlined. */
ALWAYS_INLINE Status for_each_row(const ScalarCall *call, RowFunction *function, Vector *out) {
    memset(out->data, 0, call->row_count * physical_bytes(out->type->physical));
    StringHeap heap = {0};
    for (Row row = {call, out, &heap, 0}; row.index < call->row_count; row.index++) TRY(function(&row));
    return STATUS_OK;
}

/* For a function whose work can be far more than its arguments' size, as base/pacer.h describes. */
ALWAYS_INLINE Status row_pace(const Row *row, size_t bytes) {
    Pacer pacer = {row->call->arena->budget, row->heap->paced_bytes};
    Status status = pace(&pacer, bytes);
    row->heap->paced_bytes = pacer.bytes;
    return status;
}

ALWAYS_INLINE int row_option(const Row *row) { return call_overload(row->call)->option; }
ALWAYS_INLINE bool row_has(const Row *row, uint32_t arg) { return arg < row->call->arg_count; }
ALWAYS_INLINE const Type *row_type(const Row *row, uint32_t arg) { return row->call->args[arg].type; }
ALWAYS_INLINE bool row_is_null(const Row *row, uint32_t arg) {
    return vector_is_null(&row->call->args[arg], row->index);
}

ALWAYS_INLINE size_t row_slot(const Row *row, uint32_t arg) { return row->index * vector_step(&row->call->args[arg]); }

#define ROW_ARGUMENT(Item, row, arg) (((const Item *)(row)->call->args[arg].data)[row_slot(row, arg)])

ALWAYS_INLINE Str row_text(const Row *row, uint32_t arg) { return ROW_ARGUMENT(Str, row, arg); }
ALWAYS_INLINE int32_t row_date(const Row *row, uint32_t arg) { return ROW_ARGUMENT(int32_t, row, arg); }
ALWAYS_INLINE int64_t row_bigint(const Row *row, uint32_t arg) { return ROW_ARGUMENT(int64_t, row, arg); }
ALWAYS_INLINE double row_double(const Row *row, uint32_t arg) { return ROW_ARGUMENT(double, row, arg); }
ALWAYS_INLINE Interval row_interval(const Row *row, uint32_t arg) { return ROW_ARGUMENT(Interval, row, arg); }
ALWAYS_INLINE ListEntry row_list(const Row *row, uint32_t arg) { return ROW_ARGUMENT(ListEntry, row, arg); }

/* Of any integer layout, and of FLOAT or DOUBLE. */
ALWAYS_INLINE Int128 row_integer(const Row *row, uint32_t arg) {
    if (row_type(row, arg)->physical == PHYSICAL_I64) return row_bigint(row, arg);
    return integer_load(row_type(row, arg)->physical, row->call->args[arg].data, row_slot(row, arg));
}
ALWAYS_INLINE double row_real(const Row *row, uint32_t arg) {
    return real_load(row_type(row, arg)->physical, row->call->args[arg].data, row_slot(row, arg));
}

/* The integer fits the result's layout. */
ALWAYS_INLINE Status row_give_integer(const Row *row, Int128 value) {
    if (row->out->type->physical == PHYSICAL_I64)
        ((int64_t *)row->out->data)[row->index] = (int64_t)value;
    else
        integer_store(row->out->type->physical, row->out->data, row->index, value);
    return STATUS_OK;
}

ALWAYS_INLINE Status row_give_real(const Row *row, double value) {
    if (row->out->type->id == TYPE_FLOAT)
        ((float *)row->out->data)[row->index] = (float)value;
    else
        ((double *)row->out->data)[row->index] = value;
    return STATUS_OK;
}

ALWAYS_INLINE Status row_give_interval(const Row *row, Interval value) {
    ((Interval *)row->out->data)[row->index] = value;
    return STATUS_OK;
}

ALWAYS_INLINE Status row_give_list(const Row *row, ListEntry value) {
    ((ListEntry *)row->out->data)[row->index] = value;
    return STATUS_OK;
}

/* Borrowed: part of an argument, or static. */
ALWAYS_INLINE Status row_give_text(const Row *row, Str value) {
    ((Str *)row->out->data)[row->index] = value;
    return STATUS_OK;
}

MUST_USE Status row_grow_heap(const Row *row, size_t bytes);

/* Room in which to build the row's string; refused if over the limit for one value. */
ALWAYS_INLINE Status row_reserve(const Row *row, size_t bytes, char **out) {
    if (UNLIKELY(bytes >= row->heap->left)) TRY(row_grow_heap(row, bytes));
    *out = row->heap->at;
    return STATUS_OK;
}

/* What was written in the reserved room, up to `end`. */
ALWAYS_INLINE Status row_give_written(const Row *row, char *end) {
    Str written = {row->heap->at, (size_t)(end - row->heap->at)};
    row->heap->at = end;
    row->heap->left -= written.len;
    return row_give_text(row, written);
}

ALWAYS_INLINE char *str_put(Str text, char *out) {
    bytes_copy(out, text.ptr, text.len);
    return out + text.len;
}

MUST_USE Status row_give_null(const Row *row);

static inline Status row_fail(const Row *row, const char *problem) { return call_fail(row->call, row->index, problem); }

/* An overflow of the result's type. */
MUST_USE Status call_overflow(const ScalarCall *call, uint32_t row, const Type *result);

static inline Status row_overflow(const Row *row) { return call_overflow(row->call, row->index, row->out->type); }

/* An error unless it fits the result's type, an integer or a DECIMAL. */
ALWAYS_INLINE Status row_give_checked(const Row *row, Int128 value) {
    return range_holds(type_range(row->out->type), value) ? row_give_integer(row, value) : row_overflow(row);
}
