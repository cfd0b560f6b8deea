#include "source/source.h"

#include "function/name.h"
#include "source/table_functions.h"

static const TableFunction *const functions[] = {
    &table_function_generate_series,
    &table_function_range,
    &table_function_read_parquet,
    &table_function_variant_paths,
};

const TableFunction *table_function_at(size_t index) { return index < COUNT_OF(functions) ? functions[index] : NULL; }

const TableFunction *table_function_find(Str name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (function_name_matches(name, functions[i]->name, functions[i]->aliases)) return functions[i];
    return NULL;
}

void table_function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) suggestion_offer(suggestion, str_from_c(functions[i]->name));
}

/* The last component of the path, up to its first dot. */
static Str stem_of(Str path) {
    while (path.len && path.ptr[path.len - 1] == '/') path.len--;
    size_t start = path.len;
    while (start && path.ptr[start - 1] != '/') start--;
    size_t end = MIN(start + 1, path.len);
    while (end < path.len && path.ptr[end] != '.') end++;
    return (Str){path.ptr + start, end - start};
}

Status source_open_path(const SourceContext *context, Str path, Source **out) {
    TRY(table_function_read_parquet.open(context, &(TableArgument){.value = value_varchar(path)}, 1, out));
    return str_copy(context->arena, stem_of(path), &(*out)->alias);
}
