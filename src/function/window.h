/* function/window.h: the functions that exist only over a window. Every aggregate can stand over one too. */
#pragma once

#include "function/scalar.h"

typedef enum WindowKind {
    WINDOW_AGGREGATE, /* not in the table */
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    /* These give their first argument, as some row has it. */
    WINDOW_LAG,
    WINDOW_LEAD,
    /* And these find that row in the frame, which the others ignore. */
    WINDOW_FIRST_VALUE,
    WINDOW_LAST_VALUE,
    WINDOW_NTH_VALUE,
} WindowKind;

static inline bool window_kind_picks_value(WindowKind kind) { return kind >= WINDOW_LAG; }
static inline bool window_kind_has_frame(WindowKind kind) {
    return kind == WINDOW_AGGREGATE || kind >= WINDOW_FIRST_VALUE;
}

typedef struct WindowFunction {
    const char *name;
    const char *aliases; /* separated by spaces, or NULL */
    const char *usage;
    const char *summary;
    uint32_t min_args, max_args;
    WindowKind kind;
} WindowFunction;

/* Case and underscores in the name are ignored. NULL if there is none. */
const WindowFunction *window_function_find(Str name);

/* Every function in turn, then NULL. */
const WindowFunction *window_function_at(size_t index);

void window_function_suggest(Suggestion *suggestion);

/* The caller casts the arguments to the types left in them, and adds the SQL position to an error. */
MUST_USE Status window_function_bind(const WindowFunction *function, Arena *arena, Error *error, Argument *args,
                                     uint32_t arg_count, const Type **result);
