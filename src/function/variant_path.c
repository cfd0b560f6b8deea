#include "function/variant_path.h"

#include "function/row.h"
#include "types/value_text.h"

#define INDEX_MAX_DIGITS 18

bool variant_path_take_index(Scanner *s, VariantStep *out) {
    *out = (VariantStep){.is_index = true};
    if (!scanner_take_digits(s, INDEX_MAX_DIGITS, &out->index)) return false;
    out->index++;
    return true;
}

static Str take_until(Scanner *s, char stop, char other_stop) {
    const char *start = s->at;
    while (!scanner_done(s) && *s->at != stop && *s->at != other_stop) s->at++;
    return (Str){start, (size_t)(s->at - start)};
}

static bool take_step(Scanner *s, VariantStep *out) {
    if (scanner_take(s, '.')) {
        *out = (VariantStep){.key = take_until(s, '.', '[')};
        return out->key.len;
    }
    if (!scanner_take(s, '[')) return false;
    char quote = scanner_peek(s);
    if (quote != '\'' && quote != '"') return variant_path_take_index(s, out) && scanner_take(s, ']');
    s->at++;
    *out = (VariantStep){.key = take_until(s, quote, quote)};
    return scanner_take(s, quote) && scanner_take(s, ']');
}

Status variant_path_parse(Arena *arena, Error *error, Str path, VariantSteps *steps) {
    Scanner s = scanner_of(path);
    bool is_valid = scanner_take(&s, '$');
    while (is_valid && !scanner_done(&s)) {
        VariantStep step;
        is_valid = take_step(&s, &step);
        if (is_valid) TRY(LIST_PUSH(arena, steps, step));
    }
    if (is_valid) return STATUS_OK;
    Value text = value_varchar(path);
    error_hint(error, "A path is $ followed by steps such as .key, ['key'] and [0].");
    return error_set(error, STATUS_VALUE, "%s is not a valid Variant path", value_describe(arena, &text));
}

static Status follow(const ScalarCall *call, Vector *out) {
    VariantSteps steps = {0};
    memset(out->data, 0, call->row_count * sizeof(Str));
    TRY(ARENA_ARRAY(call->arena, call->row_count, &out->valid));
    for (Row row = {.call = call}; row.index < call->row_count; row.index++) {
        steps.count = 0;
        TRY(variant_path_parse(call->arena, call->error, row_text(&row, 1), &steps));
        VariantRef part = variant_root(row_text(&row, 0));
        bool found = true;
        for (uint32_t i = 0; found && i < steps.count; i++) found = variant_ref_step(part, steps.items[i], &part);
        out->valid[row.index] = found;
        if (found) TRY(variant_ref_copy(call->arena, part, &((Str *)out->data)[row.index]));
    }
    return STATUS_OK;
}

const ScalarFunction function_variant_follow = {
    "variant_get", NULL, "variant_get(variant, path)", NULL,
    OVERLOADS({{TYPE_VARIANT, TYPE_VARCHAR}, TYPE_VARIANT, .kernel = follow})};
