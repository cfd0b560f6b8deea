#include "function/window.h"

#include "function/name.h"

static const WindowFunction functions[] = {
    {"row_number", NULL, "row_number()", "The row's position in its partition.", 0, 0, WINDOW_ROW_NUMBER},
    {"rank", NULL, "rank()", "The position of the row's first peer: 1, 1, 3.", 0, 0, WINDOW_RANK},
    {"dense_rank", "rank_dense", "dense_rank()", "The position of the row's group of peers: 1, 1, 2.", 0, 0,
     WINDOW_DENSE_RANK},
    {"percent_rank", NULL, "percent_rank()", "(rank - 1) / (rows in the partition - 1), or 0 for a lone row.", 0, 0,
     WINDOW_PERCENT_RANK},
    {"cume_dist", NULL, "cume_dist()", "The fraction of the partition that comes no later than the row's last peer.", 0,
     0, WINDOW_CUME_DIST},
    {"ntile", NULL, "ntile(count)", "Which of `count` nearly equal parts of the partition has the row.", 1, 1,
     WINDOW_NTILE},
    {"lag", NULL, "lag(x[, offset[, default]])",
     "x from `offset` rows earlier in the partition (1 unless given), or `default` if there is no such row.", 1, 3,
     WINDOW_LAG},
    {"lead", NULL, "lead(x[, offset[, default]])", "The same from a later row.", 1, 3, WINDOW_LEAD},
    {"first_value", NULL, "first_value(x)", "x from the first row of the frame.", 1, 1, WINDOW_FIRST_VALUE},
    {"last_value", NULL, "last_value(x)", "x from the last row of the frame.", 1, 1, WINDOW_LAST_VALUE},
    {"nth_value", NULL, "nth_value(x, n)", "x from row n of the frame, or NULL if there is none.", 2, 2,
     WINDOW_NTH_VALUE},
};

const WindowFunction *window_function_at(size_t index) {
    return index < COUNT_OF(functions) ? &functions[index] : NULL;
}

const WindowFunction *window_function_find(Str name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (function_name_matches(name, functions[i].name, functions[i].aliases)) return &functions[i];
    return NULL;
}

void window_function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) suggestion_offer(suggestion, str_from_c(functions[i].name));
}

static Status want_count(const WindowFunction *function, Arena *arena, Error *error, Argument *arg) {
    const Type *type = arg->type;
    arg->type = type_of(TYPE_BIGINT);
    if (type_is_integer(type) || type->id == TYPE_NULL || (arg->is_literal && type->id == TYPE_VARCHAR))
        return STATUS_OK;
    error_hint(error, "Call it as %s.", function->usage);
    return error_set(error, STATUS_BIND, "%s counts with an integer, not %s", function->name, type_name(arena, type));
}

Status window_function_bind(const WindowFunction *function, Arena *arena, Error *error, Argument *args,
                            uint32_t arg_count, const Type **result) {
    WindowKind kind = function->kind;
    if (arg_count < function->min_args || arg_count > function->max_args) {
        error_hint(error, "Call it as %s.", function->usage);
        return error_set(error, STATUS_BIND, "%s does not take %u argument%s", function->name, arg_count,
                         arg_count == 1 ? "" : "s");
    }
    if (!window_kind_picks_value(kind)) {
        *result = type_of(kind == WINDOW_PERCENT_RANK || kind == WINDOW_CUME_DIST ? TYPE_DOUBLE : TYPE_BIGINT);
        return arg_count ? want_count(function, arena, error, args) : STATUS_OK;
    }
    if (arg_count > 2 && args[0].type->id == TYPE_NULL) args[0].type = args[2].type;
    if (arg_count > 2) args[2].type = args[0].type;
    *result = args[0].type;
    return arg_count > 1 ? want_count(function, arena, error, &args[1]) : STATUS_OK;
}
