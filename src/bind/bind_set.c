/* bind/bind_set.c: UNION, INTERSECT and EXCEPT.
 *
 * The last two are a semi and an anti join in which NULLs match. With ALL, each side numbers its copies of a row, and
 * the numbers must match too; without, the result is made distinct. */
#include "bind/binder.h"
#include "plan/compose.h"
#include "types/coerce.h"

static const char *const keywords[] = {[AST_UNION] = "UNION", [AST_INTERSECT] = "INTERSECT", [AST_EXCEPT] = "EXCEPT"};

/* More types meet here than in CASE: anything can become text, and a BOOLEAN a number. NULL in `*out` if none. */
static Status meeting_type(Arena *arena, const Type *a, const Type *b, const Type **out) {
    TRY(type_common(arena, a, b, out));
    if (*out) return STATUS_OK;
    if (a->id == TYPE_LIST && b->id == TYPE_LIST) {
        TRY(meeting_type(arena, a->fields[0].type, b->fields[0].type, out));
        return *out ? type_list(arena, *out, out) : STATUS_OK;
    }
    if (a->id != TYPE_VARCHAR && b->id != TYPE_VARCHAR) return type_common_for_comparison(arena, a, b, out);
    *out = a->id == TYPE_BLOB || b->id == TYPE_BLOB ? type_of(TYPE_BLOB) : type_of(TYPE_VARCHAR);
    return STATUS_OK;
}

static Status widen(Binder *b, const AstSetOperation *set, Span span, const Type *type, Column *column) {
    const Type *both;
    TRY(meeting_type(b->arena, column->type, type, &both));
    if (both) {
        column->type = both;
        return STATUS_OK;
    }
    error_hint(b->error, "Cast one of them to the other's type.");
    return error_at(b->error, STATUS_BIND, span, "cannot mix %s and %s in column \"%.*s\" of %s",
                    type_name(b->arena, column->type), type_name(b->arena, type), STR_ARG(column->name),
                    keywords[set->kind]);
}

/* `exprs` has an item for each column of the model, which is NULL where the plan has none. */
static Status project_like(Binder *b, const Column *model, const Expr **exprs, uint32_t count, Span span, Plan **plan) {
    for (uint32_t i = 0; i < count; i++)
        TRY(exprs[i] ? binder_cast(b, model[i].type, CAST_OR_FAIL, span, &exprs[i])
                     : binder_constant(b, value_null(model[i].type), span, &exprs[i]));
    TRY(plan_new_project(b->builder, *plan, exprs, count, plan));
    for (uint32_t i = 0; i < count; i++) (*plan)->columns[i].name = model[i].name;
    return STATUS_OK;
}

Status binder_conform(Binder *b, const Column *model, uint32_t count, Span span, Plan **plan) {
    bool conforms = true;
    for (uint32_t i = 0; i < count; i++) conforms &= type_equal(model[i].type, (*plan)->columns[i].type);
    if (conforms) return STATUS_OK;
    const Expr **exprs;
    TRY(compose_reads(b->arena, (*plan)->columns, count, &exprs));
    return project_like(b, model, exprs, count, span, plan);
}

static Status match_by_position(Binder *b, const AstSetOperation *set, Plan **inputs) {
    uint32_t width = inputs[0]->column_count;
    Column *model;
    TRY(ARENA_COPY(b->arena, inputs[0]->columns, width, &model));
    for (uint32_t i = 1; i < set->inputs.count; i++) {
        Span span = set->inputs.items[i]->span;
        if (inputs[i]->column_count != width) {
            if (set->kind == AST_UNION) error_hint(b->error, "UNION BY NAME fills missing columns with NULL.");
            return error_at(b->error, STATUS_BIND, span,
                            "the sides of %s differ in their number of columns: the first has %u and this one %u",
                            keywords[set->kind], width, inputs[i]->column_count);
        }
        for (uint32_t j = 0; j < width; j++) TRY(widen(b, set, span, inputs[i]->columns[j].type, &model[j]));
    }
    for (uint32_t i = 0; i < set->inputs.count; i++)
        TRY(binder_conform(b, model, width, set->inputs.items[i]->span, &inputs[i]));
    return STATUS_OK;
}

static Status match_by_name(Binder *b, const AstSetOperation *set, Plan **inputs) {
    ColumnList model = {0};
    NameIndex positions = {0};
    for (uint32_t i = 0; i < set->inputs.count; i++) {
        for (const Column *column = inputs[i]->columns; column < inputs[i]->columns + inputs[i]->column_count;
             column++) {
            uint32_t position = name_index_find(&positions, column->name);
            if (position == INDEX_NONE) {
                position = model.count;
                TRY(name_index_set(b->arena, &positions, column->name, position));
                TRY(LIST_PUSH(b->arena, &model, *column));
            }
            assert(position < model.count);
            TRY(widen(b, set, set->inputs.items[i]->span, column->type, &model.items[position]));
        }
        TRY(binder_check_width(b, model.count, set->inputs.items[i]->span));
    }
    for (uint32_t i = 0; i < set->inputs.count; i++) {
        Span span = set->inputs.items[i]->span;
        const Expr **exprs;
        TRY(ARENA_ZEROS(b->arena, model.count, &exprs));
        for (const Column *column = inputs[i]->columns; column < inputs[i]->columns + inputs[i]->column_count;
             column++) {
            const Expr **expr = &exprs[name_index_find(&positions, column->name)];
            if (*expr)
                return error_at(b->error, STATUS_BIND, span, "a side of UNION BY NAME has two columns named \"%.*s\"",
                                STR_ARG(column->name));
            TRY(binder_column(b, column, span, expr));
        }
        TRY(project_like(b, model.items, exprs, model.count, span, &inputs[i]));
    }
    return STATUS_OK;
}

static Status number_copies(Binder *b, Plan **plan) {
    Numbering numbering = {.key_count = (*plan)->column_count};
    TRY(compose_reads(b->arena, (*plan)->columns, numbering.key_count, &numbering.keys));
    return compose_row_numbers(b->builder, &numbering, plan);
}

static Status plan_comparison(Binder *b, const AstQuery *query, Plan **inputs, Plan **out) {
    uint32_t width = inputs[0]->column_count;
    for (size_t i = 0; query->set.all && i < 2; i++) TRY(number_copies(b, &inputs[i]));
    Join join = {.kind = query->set.kind == AST_INTERSECT ? JOIN_SEMI : JOIN_ANTI, .span = query->span};
    TRY(compose_all_same(b->arena, inputs[0]->columns, inputs[1]->columns, inputs[0]->column_count, &join.condition));
    TRY(plan_new_join(b->builder, inputs[0], inputs[1], &join, out));
    (*out)->column_count = width;
    return STATUS_OK;
}

static NO_INLINE Status combine(Binder *b, const AstQuery *query, Plan **inputs, Plan **out) {
    const AstSetOperation *set = &query->set;
    TRY((set->by_name ? match_by_name : match_by_position)(b, set, inputs));
    TRY(set->kind == AST_UNION ? plan_new_union(b->builder, inputs, set->inputs.count, out)
                               : plan_comparison(b, query, inputs, out));
    return set->all ? STATUS_OK : compose_distinct(b->builder, out);
}

static bool names_agree(Plan *const *inputs, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        for (uint32_t j = 0; j < MIN(inputs[0]->column_count, inputs[i]->column_count); j++)
            if (!str_equal(inputs[0]->columns[j].name, inputs[i]->columns[j].name)) return false;
    return true;
}

Status bind_set_operation(Binder *b, const Context *context, const AstQuery *query, Plan **out) {
    Context inner = *context;
    inner.reader = NULL;
    uint32_t narrowed_stars = b->narrowed_stars;
    Plan **inputs;
    TRY(ARENA_ARRAY(b->arena, query->set.inputs.count, &inputs));
    for (uint32_t i = 0; i < query->set.inputs.count; i++)
        TRY(bind_nested(b, &inner, query->set.inputs.items[i], &inputs[i]));
    /* Stars over different partitions of one table must give the same columns in the same places. */
    if (b->narrowed_stars != narrowed_stars && !query->set.by_name && !names_agree(inputs, query->set.inputs.count))
        TRY(binder_need_all_columns(b));
    return combine(b, query, inputs, out);
}
