#include "function/map_keys.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b) { return value_compare(a, b); }

Status map_keys_check(KeyChecker *checker, const Vector *keys, ListEntry rows, const Value **offender) {
    *offender = NULL;
    checker->keys.count = 0;
    for (uint32_t i = 0; i < rows.length; i++) {
        Value key;
        TRY(vector_get(checker->arena, keys, rows.offset + i, &key));
        TRY(LIST_PUSH(checker->arena, &checker->keys, key));
    }
    Value *sorted = checker->keys.items;
    if (rows.length > 1) qsort(sorted, rows.length, sizeof *sorted, compare_keys);
    for (uint32_t i = 0; i < rows.length && !*offender; i++)
        if (sorted[i].is_null || (i && value_compare(&sorted[i - 1], &sorted[i]) == 0)) *offender = &sorted[i];
    return STATUS_OK;
}
