/* function/scalar/json.c: Variants to and from JSON text, and what type a Variant holds. */
#include "variant/json.h"
#include "base/limits.h"
#include "function/cast.h"
#include "function/scalar/families.h"
#include "types/value_text.h"

#define TEXT_BUFFER_BYTES (16u << 10)
#define TEXT_USUAL_BYTES 256u

static Status fail_to_parse(const Row *row, const JsonParser *parser, Status status) {
    const ScalarCall *call = row->call;
    Value text = value_varchar(row_text(row, 0));
    error_hint(call->error, "The text is %s. try_parse_json gives NULL instead.", value_describe(call->arena, &text));
    return json_explain(parser, status, call->error);
}

static Status parse_kernel(const ScalarCall *call, Vector *out) {
    JsonParser parser = json_parser(call->arena);
    Str *variants = out->data;
    for (Row row = {.call = call, .out = out}; row.index < call->row_count; row.index++) {
        Status status = json_parse(&parser, row_text(&row, 0), &variants[row.index]);
        if (LIKELY(status == STATUS_OK)) continue;
        if (status == STATUS_MEMORY) return status;
        if (row_option(&row) == CAST_OR_FAIL) return fail_to_parse(&row, &parser, status);
        variants[row.index] = (Str){0};
        TRY(row_give_null(&row));
    }
    return STATUS_OK;
}

typedef void VariantWriter(const Zone *zone, VariantRef ref, Text *text);

/* Each row's text is written where the last one's ended. */
static Status write_rows(const ScalarCall *call, VariantWriter *write, Vector *out) {
    Text text = {.arena = call->arena};
    for (Row row = {.call = call, .out = out}; row.index < call->row_count; row.index++) {
        size_t likely_bytes = (size_t)(call->row_count - row.index) * TEXT_USUAL_BYTES;
        if (text.capacity < TEXT_USUAL_BYTES) text_grow(&text, MIN(likely_bytes, TEXT_BUFFER_BYTES));
        write(call_overload(call)->zone, variant_root(row_text(&row, 0)), &text);
        if (text.failed) return STATUS_MEMORY;
        if (text.len > LIMIT_VALUE_BYTES)
            return error_set(call->error, STATUS_LIMIT, "the JSON would exceed the limit of 2 GB for one value");
        ((Str *)out->data)[row.index] = (Str){text.ptr, text.len};
        text = (Text){.arena = text.arena, .ptr = text.ptr + text.len, .capacity = text.capacity - text.len};
    }
    return STATUS_OK;
}

static Status to_json_kernel(const ScalarCall *call, Vector *out) { return write_rows(call, variant_write_json, out); }

static Status prepare_to_json(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    if (!cast_exists(binding->args[0].type, type_of(TYPE_VARIANT))) return binding_mismatch(binding);
    binding->args[0].type = type_of(TYPE_VARIANT);
    return STATUS_OK;
}

static void write_container_details(const Zone *zone, VariantRef container, Text *text) {
    VariantItems items = variant_items(container);
    VariantRef key, item;
    size_t count = 0;
    text_add_char(text, '(');
    for (; variant_items_next(&items, &key, &item); count++) {
        Value name;
        if (!items.has_keys) continue;
        if (count) text_add_c(text, ", ");
        text->failed |= variant_ref_scalar(text->arena, key, &name) != STATUS_OK;
        value_write_text_in(zone, &name, text);
    }
    if (!items.has_keys) text_printf(text, "%zu", count);
    text_add_char(text, ')');
}

static void write_decimal_details(const Value *decimal, Text *text) {
    uint32_t digits = decimal->type->scale + 1u;
    while (digits < DECIMAL_MAX_DIGITS && integer_magnitude(decimal->integer) >= (UInt128)powers_of_ten[digits])
        digits++;
    text_printf(text, "(%u, %u)", MIN(digits, DECIMAL_MAX_DIGITS), decimal->type->scale);
}

static void write_type(const Zone *zone, VariantRef ref, Text *text) {
    TypeId id = variant_ref_type(ref);
    Value scalar;
    if (id == TYPE_LIST || id == TYPE_STRUCT) {
        text_add_c(text, variant_type_name(id));
        write_container_details(zone, ref, text);
    } else if (id != TYPE_BOOLEAN && id != TYPE_DECIMAL) {
        text_add_c(text, variant_type_name(id));
    } else if (variant_ref_scalar(text->arena, ref, &scalar) != STATUS_OK) {
        text->failed = true;
    } else if (id == TYPE_BOOLEAN) {
        text_add_c(text, scalar.integer ? "BOOL_TRUE" : "BOOL_FALSE");
    } else {
        text_add_c(text, variant_type_name(id));
        write_decimal_details(&scalar, text);
    }
}

static Status typeof_kernel(const ScalarCall *call, Vector *out) { return write_rows(call, write_type, out); }

static Status is_null_row(const Row *row) {
    return row_give_integer(row, !row_is_null(row, 0) && variant_kind(row_text(row, 0)) == VARIANT_NULL);
}

static const ScalarFunction functions[] = {
    {"parse_json", NULL, "parse_json(text)", "The VARIANT that the JSON text spells.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARIANT, .kernel = parse_kernel, .option = CAST_OR_FAIL})},
    {"try_parse_json", NULL, "try_parse_json(text)", "The same, but NULL for text that is not valid JSON.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARIANT, .kernel = parse_kernel, .option = CAST_OR_NULL, .flags = SAFE})},
    {"to_json", NULL, "to_json(value)", "The JSON text of a VARIANT, or of any value cast to one, with sorted keys.",
     OVERLOADS({{ANY}, TYPE_VARCHAR, .kernel = to_json_kernel, .flags = SAFE, .prepare = prepare_to_json})},
    {"variant_typeof", NULL, "variant_typeof(variant)",
     "The type of the value that it holds, such as `INT64`, `VARCHAR`, `ARRAY(2)` or `OBJECT(a, b)`.",
     OVERLOADS({{TYPE_VARIANT}, TYPE_VARCHAR, .kernel = typeof_kernel, .flags = SAFE})},
    {"is_variant_null", NULL, "is_variant_null(variant)", "Whether it is the Variant null; false for SQL's NULL.",
     OVERLOADS({{TYPE_VARIANT}, TYPE_BOOLEAN, .row = is_null_row, .flags = SAFE_WITH_NULLS})},
};

const ScalarFamily json_functions = {"JSON", functions, COUNT_OF(functions)};
