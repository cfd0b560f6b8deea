/* bind/bind_hints.c: Pinot's aggOptions and joinOptions. What is unknown warns, and a bad value is an error. */
#include "bind/binder.h"
#include "function/name.h"
#include "plan/trim.h"

/* Names are given without case or underscores mattering, as those of functions are. */
static bool is_named(Str name, const char *wanted) { return function_name_matches(name, wanted, NULL); }

static Status warn(Binder *b, const char *what, Str name, Span span) {
    Text text = {.arena = b->arena};
    Str message;
    if (name.len)
        text_printf(&text, "unknown %s \"%.*s\" is ignored", what, STR_ARG(name));
    else
        text_add_c(&text, "a hint that cannot be read is ignored");
    TRY(text_finish(&text, &message));
    return plan_warn(b->builder, span, message);
}

static Status fail_value(Binder *b, const AstHintOption *option, const char *choices) {
    return error_at(b->error, STATUS_BIND, option->span, "%.*s must be %s, not '%.*s'", STR_ARG(option->name), choices,
                    STR_ARG(option->value));
}

static bool is_trim_option(Str name) {
    return function_name_matches(name, "is_enable_group_trim",
                                 "mse_min_group_trim_size num_groups_limit error_on_num_groups_limit");
}

/* Each is the setting of its name, for one SELECT. */
static Status bind_trim_option(Binder *b, const AstHintOption *option, TrimSettings *trim) {
    Settings settings = {.trim = *trim};
    const Setting *setting;
    Value value = value_varchar(option->value);
    TRY(setting_find(option->name, b->error, &setting));
    TRY(binder_locate(b, setting_set(setting, &value, b->arena, b->error, &settings), option->span));
    *trim = settings.trim;
    return STATUS_OK;
}

static Status bind_aggregate_option(Binder *b, const AstHintOption *option, Hints *out) {
    if (is_trim_option(option->name)) return bind_trim_option(b, option, &out->trim);
    AggregateHints *hints = &out->aggregate;
    bool *flag = is_named(option->name, "is_partitioned_by_group_by_keys") ? &hints->is_partitioned
                 : is_named(option->name, "is_skip_leaf_stage_group_by")   ? &hints->skips_partial
                 : is_named(option->name, "is_leaf_return_final_result")   ? &hints->finishes_at_leaves
                                                                           : NULL;
    if (!flag) return warn(b, "aggOptions option", option->name, option->span);
    *flag = str_equal_nocase(option->value, STR("true"));
    return *flag || str_equal_nocase(option->value, STR("false")) ? STATUS_OK
                                                                  : fail_value(b, option, "'true' or 'false'");
}

static Status bind_join_option(Binder *b, const AstHintOption *option, Hints *out) {
    static const char *const strategies[] = {
        [JOIN_HINT_HASH] = "hash", [JOIN_HINT_LOOKUP] = "lookup", [JOIN_HINT_DYNAMIC_BROADCAST] = "dynamic_broadcast"};
    if (!is_named(option->name, "join_strategy")) return warn(b, "joinOptions option", option->name, option->span);
    for (out->join = JOIN_HINT_HASH; out->join < COUNT_OF(strategies); out->join++)
        if (str_equal_nocase(option->value, str_from_c(strategies[out->join]))) return STATUS_OK;
    return fail_value(b, option, "'hash', 'lookup' or 'dynamic_broadcast'");
}

Status bind_hints(Binder *b, const AstHintList *hints, Hints *out) {
    out->trim = b->options->settings->trim;
    for (uint32_t i = 0; i < hints->count; i++) {
        const AstHint *hint = &hints->items[i];
        bool is_of_aggregate = is_named(hint->name, "agg_options");
        if (!is_of_aggregate && !is_named(hint->name, "join_options")) {
            TRY(warn(b, "hint", hint->name, hint->span));
            continue;
        }
        if (!hint->has_options)
            return error_at(b->error, STATUS_BIND, hint->span, "%.*s takes a list of name = 'value' in parentheses",
                            STR_ARG(hint->name));
        if (is_of_aggregate) out->aggregate.span = hint->span;
        for (uint32_t j = 0; j < hint->options.count; j++)
            TRY((is_of_aggregate ? bind_aggregate_option : bind_join_option)(b, &hint->options.items[j], out));
    }
    if (!out->trim.is_enable_group_trim && !out->trim.num_groups_limit) return STATUS_OK;
    return ARENA_COPY(b->arena, (&(GroupTrim){.settings = out->trim, .span = out->aggregate.span}), 1,
                      &out->aggregate.trim);
}

Status bind_table_hints(Binder *b, const AstHintList *hints) {
    for (uint32_t i = 0; i < hints->count; i++) TRY(warn(b, "table hint", hints->items[i].name, hints->items[i].span));
    return STATUS_OK;
}
