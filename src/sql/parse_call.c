/* sql/parse_call.c: function calls, and the standard's forms that put keywords between their arguments. */
#include "function/name.h"
#include "sql/parse_lambda.h"

static bool at_argument_name(const Parser *p) {
    return (p->token->kind == TOKEN_WORD || p->token->kind == TOKEN_QUOTED_NAME) &&
           (parser_at_ahead(p, 1, ":=") || parser_at_ahead(p, 1, "=>"));
}

static Status parse_argument_list(Parser *p, Str function, AstList *args) {
    while (!parser_at(p, ")") && !parser_at(p, "ORDER BY")) {
        Str name = {0};
        if (at_argument_name(p)) {
            TRY(parser_take(p, &name));
            p->token++;
        }
        Ast *arg;
        TRY((parser_at_lambda(p, function, args->count) ? parse_lambda : parse_expr)(p, &arg));
        arg->label = name;
        TRY(LIST_PUSH(p->arena, args, arg));
        if (!parser_accept(p, ",")) break;
    }
    return STATUS_OK;
}

Status parse_arguments(Parser *p, AstList *args) {
    TRY(parse_argument_list(p, STR(""), args));
    return parser_expect(p, ")");
}

/* For a special form that turns out to be written with commas. */
static Status parse_remaining_arguments(Parser *p, AstList *args) {
    return parser_accept(p, ",") ? parse_arguments(p, args) : parser_expect(p, ")");
}

static void swap_first_two(AstList *args) {
    Ast *first = args->items[0];
    args->items[0] = args->items[1];
    args->items[1] = first;
}

/* EXTRACT(part FROM x) */
static Status parse_extract(Parser *p, Ast *call) {
    Ast shape = {.kind = AST_STRING, .span = p->token->span}, *part;
    TRY(parser_take_label(p, &shape.text));
    TRY(parser_node(p, &shape, &part));
    TRY(LIST_PUSH(p->arena, &call->args, part));
    if (!parser_accept(p, ",")) TRY(parser_expect(p, "FROM"));
    TRY(parse_expr_into(p, &call->args));
    call->text = STR("date_part");
    return parser_expect(p, ")");
}

/* SUBSTRING(text [FROM start] [FOR length]) */
static Status parse_substring(Parser *p, Ast *call) {
    TRY(parse_expr_into(p, &call->args));
    if (!parser_at(p, "FROM") && !parser_at(p, "FOR")) return parse_remaining_arguments(p, &call->args);
    Ast *start = NULL, *length = NULL;
    if (parser_accept(p, "FROM")) TRY(parse_expr(p, &start));
    if (parser_accept(p, "FOR")) TRY(parse_expr(p, &length));
    if (!start && parser_accept(p, "FROM")) TRY(parse_expr(p, &start));
    if (!start) TRY(parser_node(p, &(Ast){.kind = AST_NUMBER, .span = call->span, .text = STR("1")}, &start));
    TRY(LIST_PUSH(p->arena, &call->args, start));
    if (length) TRY(LIST_PUSH(p->arena, &call->args, length));
    return parser_expect(p, ")");
}

/* TRIM([BOTH | LEADING | TRAILING] [[characters] FROM] text) */
static Status parse_trim(Parser *p, Ast *call) {
    if (parser_accept(p, "LEADING"))
        call->text = STR("ltrim");
    else if (parser_accept(p, "TRAILING"))
        call->text = STR("rtrim");
    else
        parser_accept(p, "BOTH");
    if (parser_accept(p, "FROM")) return parse_arguments(p, &call->args);
    TRY(parse_expr_into(p, &call->args));
    if (!parser_accept(p, "FROM")) return parse_remaining_arguments(p, &call->args);
    TRY(parse_expr_into(p, &call->args));
    swap_first_two(&call->args);
    return parser_expect(p, ")");
}

/* POSITION(needle IN text), and Spark's position(needle, text). */
static Status parse_position(Parser *p, Ast *call) {
    Ast *needle;
    TRY(parse_operand(p, &needle));
    TRY(LIST_PUSH(p->arena, &call->args, needle));
    if (!parser_accept(p, ",")) TRY(parser_expect(p, "IN"));
    TRY(parse_expr_into(p, &call->args));
    swap_first_two(&call->args);
    call->text = STR("strpos");
    return parser_expect(p, ")");
}

/* Spark's struct(value [AS name], ...). A column gives its own name, and any other value is called by its position. */
static Status parse_spark_struct(Parser *p, Ast *call) {
    while (!parser_at(p, ")")) {
        TRY(parse_expr_into(p, &call->args));
        Ast *field = call->args.items[call->args.count - 1];
        if (parser_accept(p, "AS")) {
            TRY(parser_take_label(p, &field->label));
        } else if (ast_is_path(field)) {
            field->label = field->text;
        } else {
            Text name = {.arena = p->arena};
            text_printf(&name, "col%u", call->args.count);
            TRY(text_finish(&name, &field->label));
        }
        if (!parser_accept(p, ",")) break;
    }
    call->text = STR("struct_pack");
    return parser_expect(p, ")");
}

static void accept_null_treatment(Parser *p, Ast *call) {
    if (call->call.nulls) return;
    if (parser_accept(p, "IGNORE NULLS"))
        call->call.nulls = AST_IGNORE_NULLS;
    else if (parser_accept(p, "RESPECT NULLS"))
        call->call.nulls = AST_RESPECT_NULLS;
}

/* In first_value(abs(x) IGNORE NULLS), it belongs to the outer call. */
static void accept_trailing_null_treatment(Parser *p, Ast *call) {
    if (!parser_at_ahead(p, 2, ")") && !parser_at_ahead(p, 2, "ORDER")) accept_null_treatment(p, call);
}

static Status parse_within_group(Parser *p, Ast *call) {
    if (call->call.order_by.count)
        return error_at(p->error, STATUS_SYNTAX, p->token[-2].span,
                        "syntax error: a call cannot have both ORDER BY and WITHIN GROUP");
    call->call.within_group = true;
    TRY(parser_expect(p, "("));
    TRY(parser_expect(p, "ORDER"));
    TRY(parse_order_by(p, false, &call->call.order_by));
    return parser_expect(p, ")");
}

static Status parse_quantified_arguments(Parser *p, Ast *call) {
    call->call.distinct = parser_accept(p, "DISTINCT");
    if (!call->call.distinct) parser_accept(p, "ALL");
    return parse_argument_list(p, call->text, &call->args);
}

/* After its first list: ClickHouse's windowFunnel(window)(time, ...) has a second, and Doris's manual puts the mode in
 * double quotes. */
static Status parse_rest_of_funnel(Parser *p, Ast *call) {
    if (call->args.count && !call->call.distinct && parser_at(p, ")") && parser_at_ahead(p, 1, "(")) {
        p->token += 2;
        call->call.parameter_count = call->args.count;
        return parse_quantified_arguments(p, call);
    }
    Ast *mode = call->args.count > 1 ? call->args.items[1] : NULL;
    if (mode && mode->kind == AST_NAME && mode->double_quoted) mode->kind = AST_STRING;
    return STATUS_OK;
}

static Status parse_plain_call(Parser *p, Ast *call) {
    TRY(parse_quantified_arguments(p, call));
    if (function_name_matches(call->text, "window_funnel", NULL)) TRY(parse_rest_of_funnel(p, call));
    const Ast *only = call->args.count == 1 ? call->args.items[0] : NULL;
    p->gathered.counts_table_rows |= only && only->kind == AST_STAR && only->args.count;
    accept_null_treatment(p, call);
    if (parser_accept(p, "ORDER")) TRY(parse_order_by(p, false, &call->call.order_by));
    accept_null_treatment(p, call);
    TRY(parser_expect(p, ")"));
    if (parser_accept(p, "WITHIN GROUP")) TRY(parse_within_group(p, call));
    accept_trailing_null_treatment(p, call);
    if (parser_accept(p, "FILTER (")) {
        parser_accept(p, "WHERE");
        TRY(parse_expr(p, &call->call.filter));
        TRY(parser_expect(p, ")"));
    }
    accept_trailing_null_treatment(p, call);
    return parser_accept(p, "OVER") ? parse_over(p, &call->call.window) : STATUS_OK;
}

Status parse_call(Parser *p, Str name, Span first, Ast *receiver, Ast **out) {
    static const struct {
        const char *name;
        Status (*parse)(Parser *p, Ast *call);
    } special_forms[] = {{"extract", parse_extract},     {"substring", parse_substring}, {"substr", parse_substring},
                         {"struct", parse_spark_struct}, {"trim", parse_trim},           {"position", parse_position}};

    Ast call = {.kind = AST_CALL, .span = first, .text = name};
    Status (*parse)(Parser *, Ast *) = parse_plain_call;
    if (receiver) TRY(LIST_PUSH(p->arena, &call.args, receiver));
    for (size_t i = 0; !receiver && i < COUNT_OF(special_forms); i++)
        if (str_equal_nocase(name, str_from_c(special_forms[i].name))) parse = special_forms[i].parse;
    TRY(parse(p, &call));
    return parser_node(p, &call, out);
}
