/* bind/binder.h: what the parts of the binder share.
 *
 * A SELECT's expressions are first bound against its input's columns, with a new column standing for each aggregate.
 * If the query turns out to aggregate, `grouping_lift` then rewrites them to read the group keys instead. */
#pragma once

#include "bind/bind.h"
#include "bind/scope.h"

typedef struct Binder {
    Arena *arena;
    PlanBuilder *builder;
    Error *error;
    const BindOptions *options;
    uint64_t repeated_nodes; /* added to expressions by using a subtree more than once */
    bool has_pruned;         /* a source was given a partition filter */
    bool wants_all_columns;  /* those of pruned files too */
} Binder;

/* The SELECT that reads a table, and those around it. */
typedef struct Reader {
    const AstSelect *select;
    const struct Reader *outer; /* has `select` as its FROM; or NULL */
} Reader;

typedef struct SelectItem {
    const Expr *expr;
    Str name;
    Span span;
} SelectItem;

typedef struct SelectList {
    LIST_OF(SelectItem) items;
    NameIndex aliases; /* of the items so far, to their positions */
} SelectList;

/* Distinct expressions, in the order in which they were added. */
typedef struct ExprSet {
    ExprList exprs;
    HashIndex hashes;
} ExprSet;

/* One SELECT's group keys and aggregates. */
typedef struct Grouping {
    ColumnId first_id; /* columns below it belong to the input; the rest are keys and aggregates */
    ExprSet keys;
    ColumnList key_columns;
    LIST_OF(AggregateCall) calls;
    ColumnList call_columns;
    HashIndex call_hashes;
} Grouping;

/* Where an expression stands, which decides what its names mean. */
typedef struct Clause {
    Binder *binder;
    const char *name; /* for messages: "WHERE" */
    const Scope *scope;
    const SelectList *select; /* or NULL. A column hides an alias of the same name, */
    bool prefers_aliases;     /* unless this is set and the column is not a group key. */
    Grouping *grouping;       /* set whenever `select` is */
    bool allows_aggregates;
    bool names_are_text; /* a bare word that names nothing is a string */
} Clause;

/* bind_expr.c */
MUST_USE Status bind_expr(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_condition(const Clause *clause, const Ast *ast, const Expr **out);

/* Of an expression that may read no column. */
MUST_USE Status bind_constant(Binder *b, const char *clause_name, bool names_are_text, const Ast *ast, Value *out);

/* operands.c */

/* Bound expressions, each beside the description that overload resolution takes. */
typedef struct Operands {
    const Expr **exprs;
    Argument *args;
    uint32_t count;
} Operands;

/* Binds and folds every `stride`th tree. */
MUST_USE Status operands_bind(const Clause *clause, Ast *const *asts, uint32_t count, uint32_t stride, Operands *out);

/* Cast each to the type in its Argument. */
MUST_USE Status operands_cast(Binder *b, Operands *operands);

/* Cast all to their common type. `place` is for the message: "CASE". */
MUST_USE Status operands_unify(Binder *b, Operands *operands, const char *place, Span span);
MUST_USE Status operands_unify_for_comparison(Binder *b, Operands *operands, Span span);

/* Compare two of them, leaving both as they are. */
MUST_USE Status operands_compare(Binder *b, const Operands *operands, uint32_t left, CompareOp op, uint32_t right,
                                 Span span, const Expr **out);

MUST_USE Status binder_constant(Binder *b, Value value, Span span, const Expr **out);
MUST_USE Status binder_column(Binder *b, const Column *column, Span span, const Expr **out);
MUST_USE Status binder_cast(Binder *b, const Type *to, CastMode mode, Span span, const Expr **expr);

/* Replace an expression that reads no column by its value. One that fails stays, to fail if a row reaches it. */
MUST_USE Status binder_fold(Binder *b, const Expr **expr);

/* Account for `times` further uses of a subtree. Refuses what would be evaluated wrongly or grow without bound. */
MUST_USE Status binder_repeat(Binder *b, const Expr *expr, uint32_t times, Span span);

/* Give the binder's error this position if `status` is a failure, and pass the status on. */
static inline Status binder_locate(Binder *b, Status status, Span span) {
    if (status != STATUS_OK) error_locate(b->error, span);
    return status;
}

/* bind_literal.c */
MUST_USE Status bind_literal(Binder *b, const Ast *ast, const Expr **out);
bool ast_is_integer(const Ast *ast);

/* bind_name.c */
MUST_USE Status bind_name(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_dot(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_subscript(const Clause *clause, const Ast *ast, const Expr **out);

/* Of operands (struct, name or position). */
MUST_USE Status bind_struct_extract(Binder *b, const Operands *operands, Span span, const Expr **out);

/* Append the items that a star stands for. */
MUST_USE Status bind_star(const Clause *clause, const Ast *star, SelectList *select);

/* bind_call.c */
MUST_USE Status bind_call(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_function(Binder *b, Str name, Operands *operands, Span span, const Expr **out);

/* bind_conditional.c */
MUST_USE Status bind_case(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_coalesce(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_nullif(const Clause *clause, const Ast *ast, const Expr **out);

/* grouping.c */
MUST_USE Status bind_aggregate(const Clause *clause, const AggregateFunction *function, const Ast *ast,
                               const Expr **out);

/* The call of a built-in aggregate on `argument`, or on no argument if that is NULL. */
MUST_USE Status aggregate_call_named(Binder *b, const char *name, const Expr *argument, AggregateCall *out);

/* INDEX_NONE if it is absent. */
uint32_t expr_set_find(const ExprSet *set, const Expr *expr);

/* Append, even if an equal one is there. */
MUST_USE Status expr_set_append(Arena *arena, ExprSet *set, const Expr *expr);

MUST_USE Status grouping_add_key(Binder *b, Grouping *grouping, const Expr *key, Str name);
bool grouping_is_aggregated(const Grouping *grouping, const Expr *expr);

/* Make an expression read the aggregate's output. Fails if it needs an input column that is not a key. */
MUST_USE Status grouping_lift(Binder *b, const Grouping *grouping, const Expr **expr);
MUST_USE Status grouping_plan(Binder *b, Grouping *grouping, Plan **plan);

/* partition_filter.c: `name` is the source's in the query. */
MUST_USE Status bind_partition_filter(Binder *b, const Source *source, Str name, const Reader *reader,
                                      PartitionFilter *out);

/* bind_from.c: of `reader->select->from`. */
MUST_USE Status bind_table(Binder *b, const Reader *reader, Scope *scope, Plan **out);

/* bind_select.c */
MUST_USE Status bind_select(Binder *b, const AstSelect *ast, const Reader *outer, Plan **out);

/* bind.c: `outer` is NULL unless the query stands in a FROM. */
MUST_USE Status bind_subquery(Binder *b, const AstQuery *query, const Reader *outer, Plan **out);
MUST_USE Status binder_check_width(Binder *b, uint32_t column_count, Span span);
