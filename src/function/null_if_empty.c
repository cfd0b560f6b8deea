/* function/null_if_empty.c: unlike a CASE, it leaves the elements where they are, and their dictionary with them. */
#include "function/null_if_empty.h"

static Status null_if_empty(const ScalarCall *call, Vector *out) {
    TRY(vector_flatten(call->arena, call->args, out));
    TRY(vector_own_validity(call->arena, out));
    const ListEntry *lists = out->data;
    uint8_t *restrict valid = out->valid;
    for (size_t i = 0, count = out->count; i < count; i++) valid[i] &= lists[i].length != 0;
    return STATUS_OK;
}

static Status bind_null_if_empty(ScalarBinding *binding) {
    binding->result = binding->args[0].type;
    binding->kernel = null_if_empty;
    binding->flags = FUNCTION_SEES_NULLS | FUNCTION_CANNOT_FAIL;
    return STATUS_OK;
}

const ScalarFunction function_null_if_empty = {.name = "null_if_empty", .bind = bind_null_if_empty};
