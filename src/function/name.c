#include "function/name.h"

static bool same_name(Str a, Str b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.len && a.ptr[i] == '_') i++;
        while (j < b.len && b.ptr[j] == '_') j++;
        if (i == a.len || j == b.len) return i == a.len && j == b.len;
        if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[j])) return false;
    }
}

bool function_name_matches(Str wanted, const char *name, const char *aliases) {
    if (same_name(wanted, str_from_c(name))) return true;
    while (aliases && *aliases) {
        size_t len = strcspn(aliases, " ");
        if (same_name(wanted, (Str){aliases, len})) return true;
        aliases += len + (aliases[len] == ' ');
    }
    return false;
}
