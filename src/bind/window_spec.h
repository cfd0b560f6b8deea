/* bind/window_spec.h: what follows OVER: named windows, keys and frames. */
#pragma once

#include "bind/binder.h"

/* A WINDOW clause, with each definition completed from the one that it extends. */
typedef struct NamedWindows {
    AstWindowList list;
    NameIndex names;
} NamedWindows;

MUST_USE Status named_windows_init(Binder *b, const AstWindowList *definitions, NamedWindows *out);

typedef struct WindowKeys {
    ExprSet partition; /* each once, and no constants */
    SortKey *order;
    uint32_t order_count;
} WindowKeys;

MUST_USE Status bind_window_spec(const Clause *clause, const NamedWindows *named, const AstWindow *ast,
                                 WindowKeys *keys, Frame *frame);
