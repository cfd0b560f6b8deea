/* sql/ast.h: the syntax tree.
 *
 * A tree lives in one arena and borrows nothing from the SQL text; binding does not change it. Forms that only spell
 * a function call differently (list literals, EXTRACT, INTERVAL 1 DAY) are parsed into that call. No tree is deeper
 * than LIMIT_NESTING, so whatever walks one may recurse. */
#pragma once

#include "expr/expr.h"

typedef enum AstKind {
    AST_NULL,
    AST_BOOLEAN,
    AST_NUMBER,   /* `text` is its spelling, without a sign */
    AST_STRING,   /* `text` */
    AST_BLOB,     /* `text` is its bytes */
    AST_NAME,     /* `text`: a column, an alias or a table */
    AST_DOT,      /* args[0].`text`: a table's column or a struct's field */
    AST_STAR,     /* `*`, or args[0].* */
    AST_CALL,     /* of the function `text` */
    AST_OPERATOR, /* `text` is the symbol, before one argument or between two */
    AST_COMPARE,
    AST_AND, /* two or more arguments */
    AST_OR,
    AST_NOT,
    AST_IS_NULL,
    AST_IN,      /* args[0] among the rest */
    AST_BETWEEN, /* value, low, high */
    AST_CASE,    /* [operand,] when, then, ..., else: it has an operand when the count is even */
    AST_CAST,
    AST_SUBSCRIPT, /* args[0][args[1]] */
    AST_SLICE,     /* args[0][args[1]:args[2]] */
    AST_OMITTED,   /* a slice's missing bound */
} AstKind;

typedef struct Ast Ast;
typedef LIST_OF(Ast *) AstList;

struct Ast {
    AstKind kind;
    uint32_t depth; /* 0 for a leaf */
    Span span;
    AstList args;
    Str text;
    Str label;    /* the name given to it: `expr AS label` in a select list, `label := expr` in a call */
    bool negated; /* a negative number, IS NOT NULL, NOT LIKE */
    union {
        bool truth;           /* AST_BOOLEAN */
        bool double_quoted;   /* AST_NAME */
        const char *function; /* AST_OPERATOR: the scalar function that it stands for */
        CompareOp compare_op;
        struct {
            const Type *type;
            CastMode mode;
        } cast;
        struct {
            bool distinct;
            Ast *filter; /* or NULL */
        } call;
    };
};

typedef struct AstQuery AstQuery;
typedef LIST_OF(Str) NameList;

typedef enum AstTableKind {
    AST_TABLE_NAME,
    AST_TABLE_PATH,
    AST_TABLE_FUNCTION,
    AST_TABLE_QUERY,
} AstTableKind;

typedef struct AstTable {
    AstTableKind kind;
    Span span;
    Str name; /* of the table or function, or the path */
    AstList args;
    AstQuery *query;
    Str alias;
    NameList column_aliases;
} AstTable;

typedef struct AstOrder {
    Ast *expr; /* NULL for ORDER BY ALL */
    bool descending;
    bool nulls_first;
} AstOrder;

/* Pointers are NULL for the clauses that it lacks. */
typedef struct AstSelect {
    bool distinct;
    AstList items;
    AstTable *from;
    Ast *where;
    bool has_group_by, group_by_all;
    AstList group_by;
    Ast *having;
    LIST_OF(AstOrder) order_by;
    Ast *limit, *offset;
} AstSelect;

typedef enum AstQueryKind {
    AST_QUERY_SELECT, /* ORDER BY and LIMIT on any other kind become a SELECT * around it */
    AST_QUERY_VALUES,
    AST_QUERY_DESCRIBE,
} AstQueryKind;

struct AstQuery {
    AstQueryKind kind;
    Span span;
    union {
        AstSelect select;
        struct {
            AstList cells; /* row by row */
            uint32_t column_count;
        } values;
        AstQuery *described;
    };
};

typedef enum AstStatementKind {
    AST_STATEMENT_QUERY,
    AST_STATEMENT_EXPLAIN,
    AST_STATEMENT_EXPLAIN_ANALYZE,
    AST_STATEMENT_SET,
} AstStatementKind;

typedef struct AstStatement {
    AstStatementKind kind;
    Span span;
    AstQuery *query;
    Ast *setting; /* an AST_NAME */
    Ast *value;   /* NULL to reset the setting */
} AstStatement;

/* The name of the result column that an expression without an alias gives. */
void ast_write(const Ast *ast, Text *text);

/* Whether it is a name, or names joined by dots. */
bool ast_is_path(const Ast *ast);

/* What a select item is called: its alias, the last name of a path, or else its text. */
MUST_USE Status ast_item_name(Arena *arena, const Ast *item, Str *out);
