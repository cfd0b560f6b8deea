/* source/postgres/translate_call.c: functions of text and of Variants, and those of any type. Changing case is not
 * among them: the server's depends on its locale. */
#include "expr/variant_reading.h"
#include "source/postgres/translate.h"

/* In `params`: t is text, n a constant count from 0 up, p one from 1 up, and e a constant escape character. */
static const struct {
    const char *name, *params, *form;
} text_functions[] = {
    {"like", "tt", "(@1 LIKE $2 ESCAPE '')"},
    {"like", "tte", "(@1 LIKE $2 ESCAPE $3)"},
    {"starts_with", "tt", "starts_with(@1, $2)"},
    {"ends_with", "tt", "(right(@1, length($2)) = $2)"},
    {"contains", "tt", "(strpos(@1, $2) > 0)"},
    {"strpos", "tt", "strpos(@1, $2)::int8"},
    {"length", "t", "length($1)::int8"},
    {"strlen", "t", "octet_length($1)::int8"},
    {"||", "tt", "($1 || $2)"},
    {"replace", "ttt", "replace(@1, $2, $3)"},
    {"left", "tn", "left($1, $2::int4)"},
    {"right", "tn", "right($1, $2::int4)"},
    {"substring", "tp", "substr($1, $2::int4)"},
    {"substring", "tpn", "substr($1, $2::int4, $3::int4)"},
};

static bool fits_param(char param, const Expr *arg) {
    if (param == 't') return arg->type->id == TYPE_VARCHAR;
    if (!expr_is_value(arg)) return false;
    const Value *value = &arg->constant;
    if (param == 'e') return value->bytes.len == 1 && !strchr("%_", *value->bytes.ptr);
    return value->integer >= (param == 'p') && value->integer < INT32_MAX / 2;
}

/* NULL if there is none. */
static const char *find_text_form(const Expr *call) {
    for (size_t i = 0; i < COUNT_OF(text_functions); i++) {
        const char *params = text_functions[i].params;
        bool fits = call_is_named(call, text_functions[i].name) && call->arg_count == strlen(params);
        for (uint32_t j = 0; fits && j < call->arg_count; j++) fits = fits_param(params[j], call->args[j]);
        if (fits && (call->arg_count < 3 || params[2] != 'e' || expr_is_value(call->args[1])))
            return text_functions[i].form;
    }
    return NULL;
}

/* jsonb takes a scalar for an array of one. Its positions count from 0, or back from -1. */
static Status translate_step(PgScope *scope, const Expr *call, PgTerm *out) {
    VariantStep step = variant_step_of(&call->args[1]->constant);
    if (step.is_index && (!step.index || step.index <= INT32_MIN || step.index > INT32_MAX)) return STATUS_DONE;
    Value key =
        step.is_index ? value_integer(type_of(TYPE_INTEGER), step.index - (step.index > 0)) : value_varchar(step.key);
    PgTerm args[2];
    TRY(pg_translate(scope, call->args[0], &args[0]));
    if (!args[0].is_jsonb) return STATUS_DONE;
    TRY(pg_translate_constant(scope, &key, &args[1]));
    const char *form = step.is_index ? "CASE jsonb_typeof($1) WHEN 'array' THEN $1 -> $2 END" : "($1 -> $2)";
    TRY(pg_term_new(scope->arena, call->type, form, args, 2, out));
    out->is_jsonb = true;
    return STATUS_OK;
}

Status pg_translate_call(PgScope *scope, const Expr *call, PgTerm *out) {
    if (!call->arg_count) return STATUS_DONE;
    if (expr_is_variant_step(call)) return translate_step(scope, call, out);
    if (expr_is_presence(call)) return pg_translate_by_form(scope, call, "CASE WHEN $1 IS NOT NULL THEN true END", out);
    bool is_greatest = call_is_named(call, "greatest");
    if ((is_greatest || call_is_named(call, "least")) && pg_orders_alike(scope->table, call->type))
        return pg_translate_by_form(scope, call, is_greatest ? "greatest(@*)" : "least(@*)", out);
    const char *form = scope->table->is_utf8 ? find_text_form(call) : NULL;
    if (form) return pg_translate_by_form(scope, call, form, out);
    const Type *first = call->args[0]->type;
    if (first->id == TYPE_LIST) return pg_translate_list_call(scope, call, out);
    return (type_is_numeric(first) ? pg_translate_number_call : pg_translate_time_call)(scope, call, out);
}
