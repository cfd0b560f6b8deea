#include "function/row.h"

#include "base/limits.h"

#define HEAP_BYTES_PER_ROW 32
#define HEAP_MAX_SPARE_BYTES ((size_t)32 << 10)

Status row_kernel(const ScalarCall *call, Vector *out) { return for_each_row(call, call_overload(call)->row, out); }

Status row_grow_heap(const Row *row, size_t bytes) {
    const ScalarCall *call = row->call;
    if (bytes > LIMIT_VALUE_BYTES)
        return error_set(call->error, STATUS_LIMIT, "the result of %s would exceed the limit of 2 GB for one value",
                         call_overload(call)->name);
    size_t spare = (size_t)(call->row_count - row->index) * HEAP_BYTES_PER_ROW;
    row->heap->left = bytes + MIN(spare, HEAP_MAX_SPARE_BYTES);
    return ARENA_BYTES(call->arena, row->heap->left, &row->heap->at);
}

Status row_give_null(const Row *row) {
    if (!row->out->valid) TRY(vector_own_validity(row->call->arena, row->out));
    row->out->valid[row->index] = 0;
    return STATUS_OK;
}

Status call_overflow(const ScalarCall *call, uint32_t row, const Type *result) {
    Text text = {.arena = call->arena};
    Str problem;
    type_write(result, &text);
    text_add_c(&text, " overflow");
    TRY(text_finish(&text, &problem));
    if (type_is_numeric(result))
        error_hint(call->error, "Cast an argument to a wider type, such as HUGEINT or DOUBLE.");
    return call_fail(call, row, problem.ptr);
}
