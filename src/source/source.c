#include "source/source.h"

#include "function/name.h"
#include "source/table_functions.h"

static const TableFunction *const functions[] = {TABLE_FUNCTIONS(ADDRESS_ITEM)};

const TableFunction *table_function_at(size_t index) { return index < COUNT_OF(functions) ? functions[index] : NULL; }

const TableFunction *table_function_find(Str name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (function_name_matches(name, functions[i]->name, functions[i]->aliases)) return functions[i];
    return NULL;
}

void table_function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) suggestion_offer(suggestion, str_from_c(functions[i]->name));
}
