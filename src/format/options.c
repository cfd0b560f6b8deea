#include "format/options.h"

#include "function/cast.h"

/* The next of some words that are separated by spaces; false after the last. */
static bool next_word(const char **words, Str *out) {
    *out = (Str){*words, strcspn(*words, " ")};
    *words += out->len + ((*words)[out->len] == ' ');
    return out->len;
}

/* UINT32_MAX if it is none of them. */
static uint32_t find_word(const char *words, Str wanted, Suggestion *suggestion) {
    Str word;
    for (uint32_t position = 0; next_word(&words, &word); position++) {
        if (str_equal_nocase(word, wanted)) return position;
        if (suggestion) suggestion_offer(suggestion, word);
    }
    return UINT32_MAX;
}

static Status apply_option(const OptionContext *context, const OptionSet *set, uint32_t option,
                           const TableArgument *args, const TableArgument *arg) {
    for (const TableArgument *earlier = args; earlier < arg; earlier++)
        if (find_word(set->names[option], earlier->name, NULL) != UINT32_MAX)
            return error_set(context->error, STATUS_BIND, "%.*s is given twice", (int)strcspn(set->names[option], " "),
                             set->names[option]);
    return set->set(context, set->target, option, arg);
}

static Status find_and_apply(const OptionContext *context, const char *owner, const OptionSet *sets, uint32_t set_count,
                             const TableArgument *args, const TableArgument *arg) {
    for (const OptionSet *set = sets; set < sets + set_count; set++)
        for (uint32_t option = 0; option < set->count; option++)
            if (find_word(set->names[option], arg->name, NULL) != UINT32_MAX)
                return apply_option(context, set, option, args, arg);
    Suggestion suggestion = {.wanted = arg->name};
    for (const OptionSet *set = sets; set < sets + set_count; set++)
        for (uint32_t option = 0; option < set->count; option++) find_word(set->names[option], arg->name, &suggestion);
    suggestion_hint(&suggestion, context->error);
    return error_set(context->error, STATUS_BIND, "%s has no option \"%.*s\"", owner, STR_ARG(arg->name));
}

Status options_apply(const OptionContext *context, const char *owner, const OptionSet *sets, uint32_t set_count,
                     const TableArgument *args, uint32_t arg_count) {
    for (uint32_t i = 0; i < arg_count; i++) {
        Status status = find_and_apply(context, owner, sets, set_count, args, &args[i]);
        if (status != STATUS_OK) error_locate(context->error, args[i].span);
        TRY(status);
    }
    return STATUS_OK;
}

static Status fail_kind(const OptionContext *context, const TableArgument *arg, const char *wanted) {
    return error_set(context->error, STATUS_BIND, "%.*s must be %s", STR_ARG(arg->name), wanted);
}

/* NULL if it does not convert. */
static Status convert(const OptionContext *context, const TableArgument *arg, TypeId to, Value *out) {
    *out = value_null(type_of(to));
    if (!cast_exists(arg->value.type, out->type)) return STATUS_OK;
    return cast_value(context->arena, context->error, &arg->value, type_of(to), CAST_OR_NULL, out);
}

Status option_flag(const OptionContext *context, const TableArgument *arg, bool *out) {
    Value flag;
    TRY(convert(context, arg, TYPE_BOOLEAN, &flag));
    if (flag.is_null) return fail_kind(context, arg, "true or false");
    *out = flag.integer != 0;
    return STATUS_OK;
}

Status option_integer(const OptionContext *context, const TableArgument *arg, int64_t min, int64_t max, int64_t *out) {
    Value number;
    TRY(convert(context, arg, TYPE_BIGINT, &number));
    if (number.is_null || arg->value.type->id == TYPE_BOOLEAN || number.integer < min || number.integer > max)
        return error_set(context->error, STATUS_BIND, "%.*s must be a whole number from %lld to %lld",
                         STR_ARG(arg->name), (long long)min, (long long)max);
    *out = (int64_t)number.integer;
    return STATUS_OK;
}

static bool is_text(const Value *value) { return !value->is_null && value->type->id == TYPE_VARCHAR; }

Status option_text(const OptionContext *context, const TableArgument *arg, Str *out) {
    return is_text(&arg->value) ? str_copy(context->arena, arg->value.bytes, out) : fail_kind(context, arg, "a string");
}

Status option_texts(const OptionContext *context, const TableArgument *arg, TextList *out) {
    bool is_list = !arg->value.is_null && arg->value.type->id == TYPE_LIST;
    *out = (TextList){0};
    for (uint32_t i = 0; i < (is_list ? arg->value.item_count : 1); i++) {
        const Value *item = is_list ? &arg->value.items[i] : &arg->value;
        Str text;
        if (!is_text(item)) return fail_kind(context, arg, "a string or a list of strings");
        TRY(str_copy(context->arena, item->bytes, &text));
        TRY(LIST_PUSH(context->arena, out, text));
    }
    return STATUS_OK;
}

Status option_word(const OptionContext *context, const TableArgument *arg, const char *words, uint32_t *out) {
    *out = is_text(&arg->value) ? find_word(words, arg->value.bytes, NULL) : UINT32_MAX;
    if (*out != UINT32_MAX) return STATUS_OK;
    Text wanted = {.arena = context->arena};
    Str word;
    for (bool is_first = true; next_word(&words, &word); is_first = false)
        text_printf(&wanted, "%s'%.*s'", is_first ? "" : *words ? ", " : " or ", STR_ARG(word));
    TRY(text_finish(&wanted, &word));
    return fail_kind(context, arg, word.ptr);
}

Status option_types(const OptionContext *context, const TableArgument *arg, FieldList *out) {
    static const char wanted[] = "a struct of types' names, such as {'day': 'DATE'}";
    const Value *given = &arg->value;
    if (given->is_null || (given->type->id != TYPE_STRUCT && given->type->id != TYPE_LIST))
        return fail_kind(context, arg, wanted);
    *out = (FieldList){0};
    for (uint32_t i = 0; i < given->item_count; i++) {
        Field field = {0};
        Str text;
        if (!is_text(&given->items[i])) return fail_kind(context, arg, wanted);
        if (given->type->id == TYPE_STRUCT) TRY(str_copy(context->arena, given->type->fields[i].name, &field.name));
        TRY(str_copy(context->arena, given->items[i].bytes, &text));
        if (str_equal_nocase(text, STR("JSON"))) text = STR("VARIANT"); /* as DuckDB's users ask for any value */
        TRY(context->parse_type(context->arena, context->error, text, arg->span, &field.type));
        TRY(LIST_PUSH(context->arena, out, field));
    }
    return STATUS_OK;
}
