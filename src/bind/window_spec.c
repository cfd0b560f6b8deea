#include "bind/window_spec.h"

static Status fail_unknown_window(Binder *b, const NamedWindows *named, const AstWindow *ast) {
    Suggestion suggestion = {.wanted = ast->base};
    for (uint32_t i = 0; i < named->list.count; i++) suggestion_offer(&suggestion, named->list.items[i].name);
    suggestion_hint(&suggestion, b->error);
    return error_at(b->error, STATUS_BIND, ast->span, "no window named \"%.*s\"", STR_ARG(ast->base));
}

/* A window may add to the one that it names, but change nothing. */
static Status complete(Binder *b, const NamedWindows *named, const AstWindow *ast, AstWindow *out) {
    *out = *ast;
    if (!ast->base.len) return STATUS_OK;
    uint32_t position = name_index_find(&named->names, ast->base);
    if (position == INDEX_NONE) return fail_unknown_window(b, named, ast);
    const AstWindow *base = &named->list.items[position];
    if (ast->is_bare) {
        *out = *base;
        return STATUS_OK;
    }
    const char *clash = ast->partition_by.count && base->partition_by.count ? "PARTITION BY"
                        : ast->order_by.count && base->order_by.count       ? "ORDER BY"
                                                                            : NULL;
    if (clash)
        return error_at(b->error, STATUS_BIND, ast->span, "window \"%.*s\" has its own %s", STR_ARG(ast->base), clash);
    if (base->unit) {
        error_hint(b->error, "To use it as it is, write OVER %.*s without parentheses.", STR_ARG(ast->base));
        return error_at(b->error, STATUS_BIND, ast->span, "window \"%.*s\" has a frame, and so cannot be extended",
                        STR_ARG(ast->base));
    }
    if (base->partition_by.count) out->partition_by = base->partition_by;
    if (base->order_by.count) out->order_by = base->order_by;
    return STATUS_OK;
}

Status named_windows_init(Binder *b, const AstWindowList *definitions, NamedWindows *out) {
    *out = (NamedWindows){0};
    for (uint32_t i = 0; i < definitions->count; i++) {
        const AstWindow *ast = &definitions->items[i];
        AstWindow whole;
        if (name_index_find(&out->names, ast->name) != INDEX_NONE)
            return error_at(b->error, STATUS_BIND, ast->span, "window \"%.*s\" is defined twice", STR_ARG(ast->name));
        TRY(complete(b, out, ast, &whole));
        TRY(name_index_set(b->arena, &out->names, ast->name, i));
        TRY(LIST_PUSH(b->arena, &out->list, whole));
    }
    return STATUS_OK;
}

static Status bind_keys(const Clause *clause, const AstWindow *ast, WindowKeys *out) {
    Binder *b = clause->binder;
    Operands partition;
    *out = (WindowKeys){.order_count = ast->order_by.count};
    TRY(operands_bind(clause, ast->partition_by.items, ast->partition_by.count, 1, &partition));
    for (uint32_t i = 0; i < partition.count; i++) {
        const Expr *key = partition.exprs[i];
        if (key->kind != EXPR_CONSTANT && expr_set_find(&out->partition, key) == INDEX_NONE)
            TRY(expr_set_append(b->arena, &out->partition, key));
    }
    TRY(ARENA_ARRAY(b->arena, out->order_count, &out->order));
    for (uint32_t i = 0; i < out->order_count; i++) {
        const AstOrder *key = &ast->order_by.items[i];
        out->order[i] = (SortKey){.descending = key->descending, .nulls_first = key->nulls_first};
        TRY(bind_expr(clause, key->expr, &out->order[i].expr));
    }
    return STATUS_OK;
}

static Status apply_operator(Binder *b, Str name, const Expr *left, const Expr *right, Argument right_description,
                             const Expr **out) {
    Operands operands = {.count = 2};
    TRY(ARENA_COPY(b->arena, ((const Expr *[]){left, right}), 2, &operands.exprs));
    TRY(ARENA_COPY(b->arena, ((Argument[]){{.type = left->type}, right_description}), 2, &operands.args));
    return bind_function(b, name, &operands, right->span, out);
}

/* A time of day wraps around midnight, so it is given a date. */
static Status unwrap_time(Binder *b, const Expr **key) {
    const Expr *epoch;
    TRY(binder_constant(b, value_integer(type_of(TYPE_DATE), 0), (*key)->span, &epoch));
    return apply_operator(b, STR("+"), epoch, *key, (Argument){.type = (*key)->type}, key);
}

static Status bind_range_offset(Binder *b, const WindowKeys *keys, Operands *offset, Span span, FrameEdge *edge) {
    if (keys->order_count != 1)
        return error_at(b->error, STATUS_BIND, span, "a RANGE with an offset needs exactly one ORDER BY key");
    const Expr *key = keys->order->expr;
    const Type *type = key->type, *distance = offset->args->type;
    if (offset->args->constant && offset->args->constant->is_null)
        return error_at(b->error, STATUS_BIND, span, "a frame's offset cannot be NULL");
    bool is_time = type->id >= TYPE_DATE && type->id <= TYPE_INTERVAL;
    if (is_time && offset->args->is_literal && distance->id == TYPE_VARCHAR) {
        *offset->args = (Argument){.type = distance = type_of(TYPE_INTERVAL)};
        TRY(operands_cast(b, offset));
    }
    bool fits = type_is_numeric(type) ? type_is_numeric(distance)
                                      : (is_time && distance->id == TYPE_INTERVAL) || type->id == TYPE_NULL ||
                                            (type->id == TYPE_DATE && type_is_integer(distance));
    if (!fits) {
        error_hint(b->error, "A number needs a number, and a date or time an INTERVAL. ROWS and GROUPS suit any key.");
        return error_at(b->error, STATUS_BIND, span, "a RANGE over %s cannot have an offset of type %s",
                        type_name(b->arena, type), type_name(b->arena, distance));
    }
    TRY(binder_repeat(b, key, 2, span));
    if (type->id == TYPE_TIME) TRY(unwrap_time(b, &key));
    bool adds = (edge->kind == EDGE_FOLLOWING) != keys->order->descending;
    TRY(apply_operator(b, adds ? STR("+") : STR("-"), key, *offset->exprs, *offset->args, &edge->offset));
    edge->key = key;
    return binder_cast(b, edge->offset->type, CAST_OR_FAIL, span, &edge->key);
}

static Status bind_edge(const Clause *clause, const WindowKeys *keys, FrameUnit unit, AstBound ast, FrameEdge *out) {
    static const FrameEdgeKind kinds[] = {EDGE_UNBOUNDED, EDGE_PRECEDING, EDGE_CURRENT, EDGE_FOLLOWING, EDGE_UNBOUNDED};
    *out = (FrameEdge){.kind = kinds[ast.kind]};
    if (!ast.offset) return STATUS_OK;
    Operands offset;
    TRY(operands_bind(clause, &ast.offset, 1, 1, &offset));
    if (unit == FRAME_RANGE) return bind_range_offset(clause->binder, keys, &offset, ast.offset->span, out);
    out->offset = *offset.exprs;
    return binder_cast(clause->binder, type_of(TYPE_BIGINT), CAST_OR_FAIL, ast.offset->span, &out->offset);
}

static Status bind_frame(const Clause *clause, const AstWindow *ast, const WindowKeys *keys, Frame *out) {
    static const FrameUnit units[] = {FRAME_RANGE, FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS};
    static const FrameExclusion exclusions[] = {EXCLUDE_NOTHING, EXCLUDE_CURRENT_ROW, EXCLUDE_GROUP, EXCLUDE_TIES};
    *out = (Frame){.unit = units[ast->unit], .end.kind = EDGE_CURRENT, .exclusion = exclusions[ast->exclusion]};
    if (ast->unit) {
        TRY(bind_edge(clause, keys, out->unit, ast->start, &out->start));
        TRY(bind_edge(clause, keys, out->unit, ast->end, &out->end));
    }
    if (out->unit != FRAME_ROWS && !keys->order_count) { /* All rows are peers. */
        if (out->start.kind == EDGE_CURRENT) out->start.kind = EDGE_UNBOUNDED;
        if (out->end.kind == EDGE_CURRENT) out->end.kind = EDGE_UNBOUNDED;
    }
    if (out->start.kind == EDGE_UNBOUNDED && out->end.kind == EDGE_UNBOUNDED) out->unit = FRAME_ROWS;
    return STATUS_OK;
}

Status bind_window_spec(const Clause *clause, const NamedWindows *named, const AstWindow *ast, WindowKeys *keys,
                        Frame *frame) {
    AstWindow whole;
    TRY(complete(clause->binder, named, ast, &whole));
    TRY(bind_keys(clause, &whole, keys));
    for (uint32_t i = 0; ast->base.len && i < keys->partition.exprs.count + keys->order_count; i++) {
        const Expr *key =
            i < keys->order_count ? keys->order[i].expr : keys->partition.exprs.items[i - keys->order_count];
        if (!key->is_volatile) TRY(binder_repeat(clause->binder, key, 1, ast->span));
    }
    return bind_frame(clause, &whole, keys, frame);
}
