/* bind/bind.c: the entry points, and the queries that are tables of constants: VALUES and DESCRIBE. */
#include "base/limits.h"
#include "bind/binder.h"

Status binder_check_width(Binder *b, uint32_t column_count, Span span) {
    if (column_count <= LIMIT_COLUMNS) return STATUS_OK;
    return error_at(b->error, STATUS_LIMIT, span, "the query exceeds the limit of %u columns", LIMIT_COLUMNS);
}

static Status bind_values(Binder *b, const AstQuery *query, Plan **out) {
    uint32_t width = query->values.column_count, row_count = query->values.cells.count / width;
    TRY(binder_check_width(b, width, query->span));
    Clause clause = {.binder = b, .name = "VALUES", .scope = &scope_empty};
    Field *fields;
    const Expr **cells;
    TRY(ARENA_ARRAY(b->arena, width, &fields));
    TRY(ARENA_ARRAY(b->arena, query->values.cells.count, &cells));
    for (uint32_t i = 0; i < width; i++) {
        Operands column;
        TRY(operands_bind(&clause, query->values.cells.items + i, row_count, width, &column));
        TRY(operands_unify(b, &column, "a column of VALUES", query->span));
        for (size_t row = 0; row < row_count; row++) cells[row * width + i] = column.exprs[row];
        Text name = {.arena = b->arena};
        text_printf(&name, "col%u", i);
        TRY(text_finish(&name, &fields[i].name));
        fields[i].type = column.args[0].type;
    }
    return plan_new_values(b->builder, fields, width, cells, row_count, out);
}

static Status bind_describe(Binder *b, const AstQuery *query, Plan **out) {
    static const char *const names[] = {"column_name", "column_type", "null", "key", "default", "extra"};
    enum { WIDTH = COUNT_OF(names) };
    const Type *varchar = type_of(TYPE_VARCHAR);
    Plan *described;
    TRY(bind_subquery(b, query->described, NULL, &described));
    Field *fields;
    const Expr **cells;
    TRY(ARENA_ARRAY(b->arena, WIDTH, &fields));
    TRY(ARENA_ARRAY(b->arena, (size_t)described->column_count * WIDTH, &cells));
    for (size_t i = 0; i < WIDTH; i++) fields[i] = (Field){str_from_c(names[i]), varchar};
    for (size_t row = 0; row < described->column_count; row++) {
        Str facts[] = {described->columns[row].name, {0}, STR("YES")};
        Text type = {.arena = b->arena};
        type_write(described->columns[row].type, &type);
        TRY(text_finish(&type, &facts[1]));
        for (size_t i = 0; i < WIDTH; i++)
            TRY(binder_constant(b, i < COUNT_OF(facts) ? value_varchar(facts[i]) : value_null(varchar), query->span,
                                &cells[row * WIDTH + i]));
    }
    return plan_new_values(b->builder, fields, WIDTH, cells, described->column_count, out);
}

Status bind_subquery(Binder *b, const AstQuery *query, const Reader *outer, Plan **out) {
    switch (query->kind) {
    case AST_QUERY_SELECT: return bind_select(b, &query->select, outer, out);
    case AST_QUERY_VALUES: return bind_values(b, query, out);
    case AST_QUERY_DESCRIBE: return bind_describe(b, query, out);
    }
    UNREACHABLE();
}

static Binder binder_of(PlanBuilder *builder, Error *error, const BindOptions *options) {
    return (Binder){.arena = builder->arena, .builder = builder, .error = error, .options = options};
}

Status bind_query(PlanBuilder *builder, Error *error, const BindOptions *options, const AstQuery *query, Plan **out) {
    Binder b = binder_of(builder, error, options);
    Status status = bind_subquery(&b, query, NULL, out);
    if (status != STATUS_BIND || !b.has_pruned) return status;
    /* What the query missed may be a column or a field that only the pruned files have. */
    error_clear(error);
    b = binder_of(builder, error, options);
    b.wants_all_columns = true;
    return bind_subquery(&b, query, NULL, out);
}

Status bind_setting_value(PlanBuilder *builder, Error *error, const BindOptions *options, const Ast *ast, Value *out) {
    Binder b = binder_of(builder, error, options);
    return bind_constant(&b, "SET", true, ast, out);
}
