#include "exec/window/layout.h"

#include "base/hash.h"
#include "base/index.h"
#include "exec/window/aggregate.h"

typedef enum LaneUse {
    USE_VALUE = 1 << 0,
    USE_EQUALITY = 1 << 1,
    USE_ORDER = 1 << 2,
    USE_AFTER_SORT = 1 << 3,
} LaneUse;

typedef struct LayoutBuilder {
    Arena *arena;
    Layout *layout;
    HashIndex lanes;
} LayoutBuilder;

static LaneForm choose_form(const Type *type, uint32_t uses) {
    if (uses & USE_VALUE) return type_is_nested(type) ? LANE_ENCODED : LANE_PLAIN;
    return type_is_nested(type) || type->id == TYPE_VARIANT ? LANE_SORT_KEY : LANE_PLAIN;
}

/* One lane serves all the uses of an expression that it can. */
static Status need_lane(LayoutBuilder *builder, const Expr *expr, uint32_t uses, uint32_t *out) {
    Layout *layout = builder->layout;
    LaneForm form = choose_form(expr->type, uses);
    for (uint32_t cursor = 0; (*out = hash_index_next(&builder->lanes, expr->hash, &cursor)) != INDEX_NONE;)
        if (layout->lanes.items[*out].form == form && expr_equal(layout->lanes.items[*out].expr, expr)) break;
    if (*out == INDEX_NONE) {
        *out = layout->lanes.count;
        TRY(hash_index_add(builder->arena, &builder->lanes, expr->hash, *out));
        TRY(LIST_PUSH(builder->arena, &layout->lanes, (Lane){.expr = expr, .form = form}));
    }
    Lane *lane = &layout->lanes.items[*out];
    lane->keeps_text |= (uses & USE_ORDER) != 0;
    lane->outlasts_sort |= (uses & (USE_VALUE | USE_AFTER_SORT)) != 0;
    return STATUS_OK;
}

static Status need_lanes(LayoutBuilder *builder, const Expr *const *exprs, uint32_t count, uint32_t uses,
                         uint32_t **out) {
    TRY(ARENA_ARRAY(builder->arena, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(need_lane(builder, exprs[i], uses, &(*out)[i]));
    return STATUS_OK;
}

static bool needs_peers(const WindowCall *call) {
    WindowKind kind = window_call_kind(call);
    const Frame *frame = &call->frame;
    if (!window_kind_has_frame(kind)) return kind >= WINDOW_RANK && kind <= WINDOW_CUME_DIST;
    bool has_edge = frame->start.kind != EDGE_UNBOUNDED || frame->end.kind != EDGE_UNBOUNDED;
    return (has_edge && frame->unit != FRAME_ROWS) || frame->exclusion >= EXCLUDE_GROUP;
}

static Status lay_out_edge(LayoutBuilder *builder, const FrameEdge *edge, uint32_t *key_lane) {
    if (edge->key) TRY(need_lane(builder, edge->key, USE_VALUE, key_lane));
    return edge->offset ? expr_collect_columns(builder->arena, edge->offset, &builder->layout->columns) : STATUS_OK;
}

static Status lay_out_call(LayoutBuilder *builder, const WindowCall *call, CallLanes *out) {
    const AggregateCall *inner = &call->call;
    *out = (CallLanes){.filter = NO_LANE, .start_key = NO_LANE, .end_key = NO_LANE};
    uint32_t stored_count = call->function ? window_kind_picks_value(call->function->kind) : inner->arg_count;
    TRY(need_lanes(builder, inner->args, stored_count, USE_VALUE, &out->args));
    for (uint32_t i = stored_count; i < inner->arg_count; i++)
        TRY(expr_collect_columns(builder->arena, inner->args[i], &builder->layout->columns));
    if (inner->filter) TRY(need_lane(builder, inner->filter, USE_VALUE, &out->filter));
    Comparison comparison = call->function ? COMPARES_NOTHING : aggregate_comparison(call);
    uint32_t key_uses = USE_AFTER_SORT | (comparison == COMPARES_ORDER ? USE_ORDER : USE_EQUALITY);
    if (comparison != COMPARES_NOTHING) TRY(need_lanes(builder, inner->args, inner->arg_count, key_uses, &out->keys));
    builder->layout->needs_peers[call->order_count] |= needs_peers(call);
    TRY(lay_out_edge(builder, &call->frame.start, &out->start_key));
    return lay_out_edge(builder, &call->frame.end, &out->end_key);
}

Status layout_init(const ExecContext *context, const Plan *node, Layout *out) {
    Arena *arena = context->arena;
    const Window *window = &node->window;
    LayoutBuilder builder = {.arena = arena, .layout = out};
    *out = (Layout){.window = window,
                    .batch_rows = context->settings->batch_size,
                    .thread_count = context->settings->threads,
                    .budget = context->arena->budget,
                    .spill = context->spill,
                    .passed_count = node->column_count - window->call_count};
    for (uint32_t i = 0; i < out->passed_count; i++) TRY(LIST_PUSH(arena, &out->columns, node->columns[i]));
    TRY(ARENA_ZEROS(arena, window->order_count + 1, &out->needs_peers));
    out->needs_peers[0] = true;
    TRY(ARENA_ARRAY(arena, window->call_count, &out->calls));
    for (uint32_t i = 0; i < window->call_count; i++) TRY(lay_out_call(&builder, &window->calls[i], &out->calls[i]));

    TRY(need_lanes(&builder, window->partition_keys, window->partition_key_count, USE_EQUALITY, &out->partition_lanes));
    TRY(ARENA_ARRAY(arena, window->order_count, &out->order_lanes));
    for (uint32_t i = window->order_count, uses = USE_ORDER; i-- > 0;) {
        if (out->needs_peers[i + 1]) uses |= USE_AFTER_SORT;
        TRY(need_lane(&builder, window->order[i].expr, uses, &out->order_lanes[i]));
    }
    TRY(ARENA_ARRAY(arena, out->columns.count, &out->column_lanes));
    for (uint32_t i = 0; i < out->columns.count; i++) {
        const Expr *column;
        TRY(expr_new_column(arena, &out->columns.items[i], &column));
        TRY(need_lane(&builder, column, USE_VALUE, &out->column_lanes[i]));
    }
    return STATUS_OK;
}
