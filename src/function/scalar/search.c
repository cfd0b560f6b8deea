/* function/scalar/search.c: finding text in text, and replacing or splitting at it. */
#include "function/scalar/families.h"
#include "function/scalar/lists.h"
#include "function/scalar/strings.h"
#include "function/scalar/substring_search.h"

static Status contains_row(const Row *row) {
    return row_give_integer(row, substring_find(row_text(row, 0), row_text(row, 1)) != NOT_FOUND);
}

static Status contains_kernel(const ScalarCall *call, Vector *out) {
    if (call->args[0].kind != VECTOR_FLAT || call->args[1].kind != VECTOR_CONSTANT)
        return for_each_row(call, contains_row, out);
    substring_find_in_each(call->args[0].data, out->count, *(const Str *)call->args[1].data, out->data);
    return STATUS_OK;
}

/* The option chooses the end. */
static Status affix_kernel(const ScalarCall *call, Vector *out) {
    const Str *texts = call->args[0].data, *affixes = call->args[1].data;
    size_t text_step = vector_step(&call->args[0]), affix_step = vector_step(&call->args[1]), count = out->count;
    bool at_end = call_overload(call)->option;
    uint8_t *results = out->data;
    for (size_t i = 0; i < count; i++) {
        Str text = texts[i * text_step], affix = affixes[i * affix_step];
        results[i] = at_end ? str_ends_with(text, affix) : str_starts_with(text, affix);
    }
    return STATUS_OK;
}

/* The option says which argument is the text. */
static Status position_row(const Row *row) {
    Str text = row_text(row, (uint32_t)row_option(row));
    int64_t start = row_has(row, 2) ? row_bigint(row, 2) : 1;
    if (start < 1 || (start > 1 && (uint64_t)start - 1 > characters_count(text))) return row_give_integer(row, 0);
    Str rest = str_slice(text, characters_offset(text, (uint64_t)start - 1), text.len);
    size_t found = substring_find(rest, row_text(row, !row_option(row)));
    return row_give_integer(row, found == NOT_FOUND ? 0 : start + (int64_t)characters_count(str_slice(rest, 0, found)));
}

/* Walks the parts of a text. An empty separator parts every character. */
typedef struct Parts {
    Str rest, separator;
    bool done;
} Parts;

static Parts parts_of(Str text, Str separator) { return (Parts){text, separator, !text.len && !separator.len}; }

static Str parts_next(Parts *parts) {
    Str rest = parts->rest, separator = parts->separator;
    size_t end = separator.len ? substring_find(rest, separator) : character_at(rest, 0).len;
    parts->done = end >= rest.len;
    if (parts->done) return rest;
    parts->rest = str_slice(rest, end + separator.len, rest.len);
    return str_slice(rest, 0, end);
}

static int64_t parts_count(Parts parts) {
    int64_t count = 0;
    for (; !parts.done; count++) parts_next(&parts);
    return count;
}

static Status replace_row(const Row *row) {
    Str text = row_text(row, 0), old = row_text(row, 1), new = row_has(row, 2) ? row_text(row, 2) : STR("");
    Parts parts = parts_of(text, old);
    if (!old.len || substring_find(text, old) == NOT_FOUND) return row_give_text(row, text);
    size_t growth = new.len > old.len ? (size_t)(parts_count(parts) - 1) * (new.len - old.len) : 0;
    char *out;
    TRY(row_reserve(row, text.len + growth, &out));
    while (!parts.done) {
        out = str_put(parts_next(&parts), out);
        if (!parts.done) out = str_put(new, out);
    }
    return row_give_written(row, out);
}

static Status split_part_row(const Row *row) {
    Parts parts = parts_of(row_text(row, 0), row_text(row, 1));
    int64_t position = row_bigint(row, 2);
    if (position < 0) position += parts_count(parts) + 1;
    for (; position > 1 && !parts.done; position--) parts_next(&parts);
    return row_give_text(row, position == 1 && !parts.done ? parts_next(&parts) : STR(""));
}

static Status substring_index_row(const Row *row) {
    Str text = row_text(row, 0), separator = row_text(row, 1);
    int64_t count = row_bigint(row, 2);
    if (!count || !separator.len) return row_give_text(row, STR(""));
    Parts parts = parts_of(text, separator);
    for (int64_t skipped = count > 0 ? count : parts_count(parts) + count; skipped > 0 && !parts.done; skipped--)
        parts_next(&parts);
    if (count < 0) return row_give_text(row, parts.rest);
    return row_give_text(row, parts.done ? text : str_slice(text, 0, text.len - parts.rest.len - separator.len));
}

/* A NULL separator splits nothing. */
static Status split_kernel(const ScalarCall *call, Vector *out) {
    LIST_OF(Str) pieces = {0};
    for (Row row = {.call = call, .out = out}; row.index < out->count; row.index++) {
        uint32_t first = pieces.count;
        if (row_is_null(&row, 0))
            TRY(row_give_null(&row));
        else if (row_is_null(&row, 1))
            TRY(LIST_PUSH(call->arena, &pieces, row_text(&row, 0)));
        else
            for (Parts parts = parts_of(row_text(&row, 0), row_text(&row, 1)); !parts.done;)
                TRY(LIST_PUSH(call->arena, &pieces, parts_next(&parts)));
        row_give_list(&row, (ListEntry){first, pieces.count - first});
    }
    TRY(vector_new(call->arena, type_of(TYPE_VARCHAR), 0, out->children));
    if (pieces.count) out->children->data = pieces.items;
    out->children->count = pieces.count;
    return STATUS_OK;
}

static Status prepare_split(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    return type_list(binding->arena, type_of(TYPE_VARCHAR), &binding->result);
}

static const ScalarFunction functions[] = {
    {"contains", NULL, "contains(text or list or map, sought)", "Whether it holds that text, element or key.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, .kernel = contains_kernel, .flags = SAFE},
               CONTAINS_OVERLOAD(TYPE_LIST), CONTAINS_OVERLOAD(TYPE_MAP))},
    {"starts_with", "prefix ^@", "starts_with(text, prefix)", "Whether the text starts so.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, .kernel = affix_kernel, .flags = SAFE})},
    {"ends_with", "suffix", "ends_with(text, suffix)", "Whether the text ends so.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, .kernel = affix_kernel, .option = true, .flags = SAFE})},
    {"strpos", "instr position", "strpos(text, sought)",
     "The position of the first occurrence, from 1; 0 if there is none.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BIGINT, .row = position_row, .flags = SAFE})},
    {"locate", NULL, "locate(sought, text[, start])", "The same, looking from position `start` on.",
     OVERLOADS(
         {{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BIGINT, .row = position_row, .option = 1, .flags = SAFE},
         {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_BIGINT, .row = position_row, .option = 1, .flags = SAFE})},
    {"replace", NULL, "replace(text, old[, new])", "With every `old` replaced, or removed.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, .row = replace_row, .flags = SAFE},
               {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, .row = replace_row, .flags = SAFE})},
    {"string_split", "split str_split string_to_array split_by_string", "string_split(text, separator)",
     "The list of the parts between separators.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR},
                TYPE_LIST,
                .kernel = split_kernel,
                .flags = SAFE_WITH_NULLS,
                .prepare = prepare_split})},
    {"split_part", NULL, "split_part(text, separator, position)",
     "One of those parts, from 1 or from the end; empty if there is no such part.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = split_part_row, .flags = SAFE})},
    {"substring_index", NULL, "substring_index(text, separator, count)",
     "The first `count` parts, or the last if it is negative, with the separators between them.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = substring_index_row, .flags = SAFE})},
};

const ScalarFamily search_functions = {"Searching and splitting", functions, COUNT_OF(functions)};
