/* sql/parse_window.c: windows and their frames. */
#include "sql/parser.h"

static Status parse_frame_bound(Parser *p, AstBound *bound) {
    if (parser_accept(p, "UNBOUNDED PRECEDING")) {
        bound->kind = AST_UNBOUNDED_PRECEDING;
    } else if (parser_accept(p, "UNBOUNDED FOLLOWING")) {
        bound->kind = AST_UNBOUNDED_FOLLOWING;
    } else if (parser_accept(p, "CURRENT ROW")) {
        bound->kind = AST_CURRENT_ROW;
    } else {
        TRY(parse_operand(p, &bound->offset));
        bound->kind = parser_accept(p, "PRECEDING") ? AST_PRECEDING : AST_FOLLOWING;
        if (bound->kind == AST_FOLLOWING && !parser_accept(p, "FOLLOWING"))
            return parser_unexpected(p, "PRECEDING or FOLLOWING");
    }
    return STATUS_OK;
}

static Status parse_exclusion(Parser *p, AstWindow *window) {
    static const char *const patterns[] = {"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"};
    for (window->exclusion = 0; window->exclusion < COUNT_OF(patterns); window->exclusion++)
        if (parser_accept(p, patterns[window->exclusion])) return STATUS_OK;
    return parser_unexpected(p, "CURRENT ROW, GROUP, TIES or NO OTHERS");
}

static Status parse_frame(Parser *p, AstWindow *window) {
    Span first = p->token->span;
    window->unit = parser_accept(p, "ROWS")     ? AST_FRAME_ROWS
                   : parser_accept(p, "RANGE")  ? AST_FRAME_RANGE
                   : parser_accept(p, "GROUPS") ? AST_FRAME_GROUPS
                                                : AST_FRAME_NONE;
    if (!window->unit) return STATUS_OK;
    bool has_end = parser_accept(p, "BETWEEN");
    TRY(parse_frame_bound(p, &window->start));
    window->end.kind = AST_CURRENT_ROW;
    if (has_end) TRY(parser_expect(p, "AND"));
    if (has_end) TRY(parse_frame_bound(p, &window->end));
    const char *fault = window->start.kind == AST_UNBOUNDED_FOLLOWING ? "start at UNBOUNDED FOLLOWING"
                        : window->end.kind == AST_UNBOUNDED_PRECEDING ? "end at UNBOUNDED PRECEDING"
                        : window->end.kind < window->start.kind       ? "end before it starts"
                                                                      : NULL;
    if (fault) return error_at(p->error, STATUS_SYNTAX, parser_span_from(p, first), "a frame cannot %s", fault);
    return parser_accept(p, "EXCLUDE") ? parse_exclusion(p, window) : STATUS_OK;
}

static Status parse_window(Parser *p, AstWindow *window) {
    static const char *const parts[] = {"PARTITION BY", "ROWS", "RANGE", "GROUPS"};
    Span first = p->token->span;
    TRY(parser_expect(p, "("));
    if (parser_at_name(p) && !parser_at_any(p, parts, COUNT_OF(parts))) TRY(parser_take(p, &window->base));
    if (parser_accept(p, "PARTITION BY")) {
        do TRY(parse_expr_into(p, &window->partition_by));
        while (parser_accept_list_comma(p));
    }
    if (parser_accept(p, "ORDER")) TRY(parse_order_by(p, false, &window->order_by));
    TRY(parse_frame(p, window));
    TRY(parser_expect(p, ")"));
    window->span = parser_span_from(p, first);
    return STATUS_OK;
}

Status parse_over(Parser *p, AstWindow **out) {
    p->gathered.calls_windows = true;
    TRY(ARENA_NEW(p->arena, out));
    if (!parser_at_name(p)) return parse_window(p, *out);
    TRY(parser_take(p, &(*out)->base));
    (*out)->is_bare = true;
    (*out)->span = parser_span_from(p, p->token[-1].span);
    return STATUS_OK;
}

Status parse_window_clause(Parser *p, AstWindowList *windows) {
    do {
        if (!parser_at_name(p)) return parser_unexpected(p, "a name for the window");
        TRY(LIST_PUSH(p->arena, windows, (AstWindow){0}));
        AstWindow *window = &windows->items[windows->count - 1];
        TRY(parser_take(p, &window->name));
        TRY(parser_expect(p, "AS"));
        TRY(parse_window(p, window));
    } while (parser_accept_list_comma(p));
    return STATUS_OK;
}

uint32_t ast_window_depth(const AstWindow *window) {
    uint32_t depth = window->start.offset ? window->start.offset->depth : 0;
    if (window->end.offset) depth = MAX(depth, window->end.offset->depth);
    for (uint32_t i = 0; i < window->partition_by.count; i++) depth = MAX(depth, window->partition_by.items[i]->depth);
    for (uint32_t i = 0; i < window->order_by.count; i++) depth = MAX(depth, window->order_by.items[i].expr->depth);
    return depth;
}
