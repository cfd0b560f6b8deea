#include "format/parquet/stored_request.h"

#include "expr/needs.h"

Status stored_request_begin(ReadContext *context, const IndexedRequest *index, const ScanFile *file,
                            ScanCounters *counters, StoredRequest *out) {
    const ScanRequest *request = index->request;
    ScanColumn *columns;
    TRY(ARENA_COPY(context->arena, request->columns, request->column_count, &columns));
    for (uint32_t i = 0; i < request->column_count; i++) {
        const Type **type = &columns[i].column.type;
        TRY(stored_type(context->arena, *type, &context->file->schema->root, file->columns[i], type));
    }
    Holder holder = {context, &counters->variant_rows_rebuilt, .projects_variants = request->projects_variants};
    *out = (StoredRequest){{holder, index, file, .stored = columns}, .columns = columns};
    return ARENA_ZEROS(context->arena, request->output_count, &out->outputs);
}

Status stored_request_doubt(const StoredRequest *stored, const ExprList *conditions, ExprList *out) {
    Lowering lowering = stored->lowering;
    lowering.holder.doubts = true;
    *out = (ExprList){.count = conditions->count};
    TRY(ARENA_ARRAY(lowering.holder.context->arena, out->count, &out->items));
    for (uint32_t i = 0; i < out->count; i++) TRY(lower_expr(&lowering, conditions->items[i], &out->items[i]));
    return STATUS_OK;
}

static Status lower_and_need(StoredRequest *stored, const Needs *needs, const Expr **expr) {
    TRY(lower_expr(&stored->lowering, *expr, expr));
    return needs_add(needs, *expr, &path_whole);
}

Status stored_request_finish(StoredRequest *stored, const bool *always_holds, ExprList *conditions) {
    const IndexedRequest *index = stored->lowering.index;
    const ScanRequest *request = index->request;
    Needs needs = {.arena = stored->lowering.holder.context->arena};
    TRY(ARENA_ZEROS(needs.arena, index->by_id[request->column_count - 1].id + 1, &needs.paths));
    for (uint32_t i = 0; i < conditions->count; i++)
        if (!always_holds[i]) TRY(lower_and_need(stored, &needs, &conditions->items[i]));
    for (uint32_t i = 0; i < request->output_count; i++) {
        const ScanColumn *column = &request->columns[i];
        if (!column->reading && column->column.type == stored->columns[i].column.type) continue;
        TRY(expr_new_column(needs.arena, &column->column, &stored->outputs[i]));
        TRY(lower_and_need(stored, &needs, &stored->outputs[i]));
    }
    for (uint32_t i = 0; i < request->column_count; i++) {
        ScanColumn *column = &stored->columns[i];
        if (column->column.type != request->columns[i].column.type) column->path = needs.paths[column->column.id];
    }
    return STATUS_OK;
}
