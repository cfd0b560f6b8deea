/* function/scalar/concat.c: joining strings, and joining lists. */
#include "function/scalar/families.h"
#include "function/scalar/lists.h"

/* Joins in two passes: the first, with no `out`, only measures. */
typedef struct Joiner {
    Str separator;
    const Str *null_text; /* stands for a NULL element, which is otherwise left out */
    char *out;
    size_t bytes, count;
} Joiner;

ALWAYS_INLINE void join_string(Joiner *joiner, Str text) {
    if (joiner->count++ && joiner->separator.len) {
        joiner->bytes += joiner->separator.len;
        if (joiner->out) joiner->out = str_put(joiner->separator, joiner->out);
    }
    joiner->bytes += text.len;
    if (joiner->out) joiner->out = str_put(text, joiner->out);
}

/* The strings, and lists of strings, from argument `first` up to `end`, leaving out NULLs. */
ALWAYS_INLINE void join_arguments(Joiner *joiner, const Row *row, uint32_t first, uint32_t end) {
    for (uint32_t arg = first; arg < end; arg++) {
        if (row_is_null(row, arg)) continue;
        if (row_type(row, arg)->id != TYPE_LIST) {
            join_string(joiner, row_text(row, arg));
            continue;
        }
        ListEntry list = row_list(row, arg);
        const Vector *elements = row->call->args[arg].children;
        const Str *texts = vector_storage(elements)->data;
        for (uint32_t at = list.offset; at < list.offset + list.length; at++) {
            const Str *text = vector_is_null(elements, at) ? joiner->null_text : &texts[vector_slot(elements, at)];
            if (text) join_string(joiner, *text);
        }
    }
}

ALWAYS_INLINE Status give_joined(const Row *row, Joiner measure, uint32_t first, uint32_t end, size_t *count) {
    Joiner write = measure;
    join_arguments(&measure, row, first, end);
    TRY(row_reserve(row, measure.bytes, &write.out));
    join_arguments(&write, row, first, end);
    *count = write.count;
    return row_give_written(row, write.out);
}

static Status concat_row(const Row *row) {
    size_t count;
    return give_joined(row, (Joiner){0}, 0, row->call->arg_count, &count);
}

static Status concat_ws_row(const Row *row) {
    size_t count;
    return row_is_null(row, 0)
               ? row_give_null(row)
               : give_joined(row, (Joiner){.separator = row_text(row, 0)}, 1, row->call->arg_count, &count);
}

static Status array_to_string_row(const Row *row) {
    if (row_is_null(row, 0)) return row_give_null(row);
    size_t count;
    Joiner joiner = {.separator = row_is_null(row, 1) ? STR("") : row_text(row, 1)};
    if (row_has(row, 2) && !row_is_null(row, 2)) joiner.null_text = &ROW_ARGUMENT(Str, row, 2);
    TRY(give_joined(row, joiner, 0, 1, &count));
    return !count && row_list(row, 0).length ? row_give_null(row) : STATUS_OK;
}

/* Everything becomes text, and lists become lists of text. */
static Status prepare_join(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    for (uint32_t i = 0; i < binding->arg_count; i++) {
        const Type **type = &binding->args[i].type;
        if ((*type)->id == TYPE_LIST)
            TRY(type_list(binding->arena, type_of(TYPE_VARCHAR), type));
        else
            *type = type_of(TYPE_VARCHAR);
    }
    return STATUS_OK;
}

/* A NULL list adds nothing. */
Status list_concat_kernel(const ScalarCall *call, Vector *out) {
    Arena *arena = call->arena;
    Vector *elements;
    uint32_t *next, *order, total = 0; /* next[i] is where argument i's next element lies among them all */
    TRY(ARENA_ARRAY(arena, call->arg_count, &elements));
    TRY(ARENA_ARRAY(arena, call->arg_count, &next));
    for (uint32_t i = 0; i < call->arg_count; i++) {
        Vector compact;
        TRY(vector_compact_list(arena, &call->args[i], &compact));
        elements[i] = *compact.children;
        next[i] = total;
        if (__builtin_add_overflow(total, elements[i].count, &total)) return STATUS_MEMORY;
    }
    TRY(ARENA_ARRAY(arena, total, &order));
    uint32_t at = 0;
    for (Row row = {.call = call, .out = out}; row.index < out->count; row.index++) {
        uint32_t first = at;
        for (uint32_t i = 0; i < call->arg_count; i++)
            for (uint32_t left = row_is_null(&row, i) ? 0 : row_list(&row, i).length; left; left--)
                order[at++] = next[i]++;
        row_give_list(&row, (ListEntry){first, at - first});
    }
    TRY(vector_concat(arena, elements, call->arg_count, out->children));
    return vector_take(arena, out->children, order, total, out->children);
}

static Status prepare_lists(ScalarBinding *binding, Overload *chosen) {
    chosen->kernel = list_concat_kernel;
    return binding_unify(binding);
}

static Status prepare_concat(ScalarBinding *binding, Overload *chosen) {
    for (uint32_t i = 0; i < binding->arg_count; i++) {
        if (binding->args[i].type->id != TYPE_LIST) continue;
        /* Text beside a list is a mistake, not a list to be parsed. */
        for (uint32_t j = 0; j < binding->arg_count; j++) binding->args[j].is_literal = false;
        return prepare_lists(binding, chosen);
    }
    return prepare_join(binding, chosen);
}

/* Two blobs make a blob, but a blob and a literal make text. */
static Status prepare_operator(ScalarBinding *binding, Overload *chosen) {
    if (binding->args[0].type->id != TYPE_BLOB || binding->args[1].type->id != TYPE_BLOB)
        return prepare_concat(binding, chosen);
    binding->result = type_of(TYPE_BLOB);
    return STATUS_OK;
}

#define JOINS_LIST TYPE_VARCHAR, .row = array_to_string_row, .flags = SAFE_WITH_NULLS, .prepare = prepare_join

static const ScalarFunction functions[] = {
    {"||", NULL, "a || b", "Joins two lists, two blobs, or the text of any two values; NULL if either is.",
     OVERLOADS({{ANY, ANY}, TYPE_VARCHAR, .row = concat_row, .flags = SAFE, .prepare = prepare_operator})},
    {"concat", NULL, "concat(value, ...)", "Joins lists, or the text of any values, leaving out NULLs.",
     OVERLOADS({{ANY},
                TYPE_VARCHAR,
                .variadic = true,
                .row = concat_row,
                .flags = SAFE_WITH_NULLS,
                .prepare = prepare_concat})},
    {"concat_ws", NULL, "concat_ws(separator, value, ...)",
     "Joins the text of values and of lists' elements, leaving out NULLs.",
     OVERLOADS({{TYPE_VARCHAR, ANY},
                TYPE_VARCHAR,
                .variadic = true,
                .row = concat_ws_row,
                .flags = SAFE_WITH_NULLS,
                .prepare = prepare_join})},
    {"list_concat",
     "list_cat array_concat array_cat array_concat_int array_concat_long array_concat_float array_concat_double "
     "array_concat_string",
     "list_concat(list, ...)", "Joins lists, leaving out those that are NULL.",
     OVERLOADS({{TYPE_LIST}, TYPE_LIST, .variadic = true, .flags = SAFE_WITH_NULLS, .prepare = prepare_lists})},
    {"array_to_string", "array_join", "array_to_string(list, separator[, null_text])",
     "Joins the text of the elements, leaving out NULLs unless they are given a text.",
     OVERLOADS({{TYPE_LIST, TYPE_VARCHAR}, JOINS_LIST}, {{TYPE_LIST, TYPE_VARCHAR, TYPE_VARCHAR}, JOINS_LIST})},
};

const ScalarFamily concat_functions = {"Joining", functions, COUNT_OF(functions)};
