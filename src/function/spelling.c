#include "function/spelling.h"

#include "vector/row_codec.h"

static Status spell(const ScalarCall *call, Vector *out) {
    return rows_as_bytes(call->arena, call->args, 1, ROW_EXACT, out->data);
}

static Status bind_spelling(ScalarBinding *binding) {
    binding->result = type_of(TYPE_BLOB);
    binding->kernel = spell;
    binding->flags = FUNCTION_SEES_NULLS | FUNCTION_CANNOT_FAIL;
    return STATUS_OK;
}

const ScalarFunction function_spelling = {.name = "spelling", .bind = bind_spelling};
