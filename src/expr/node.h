/* expr/node.h: the evaluator's tree, shared by the files that evaluate its kinds of node. */
#pragma once

#include "expr/evaluate.h"
#include "expr/lambda.h"
#include "expr/value_set.h"

/* A subtree's results for each entry of the last dictionary that its one column came in. */
typedef struct EntryResults {
    Arena *arena;
    uint64_t source_id;
    uint64_t rows_seen;
    enum { ENTRIES_PENDING, ENTRIES_READY, ENTRIES_FAILED } state;
    Dictionary results;
} EntryResults;

typedef struct BitsPlan BitsPlan;
typedef struct Membership Membership;

typedef struct Node Node;
struct Node {
    const Expr *expr;
    Node *args;
    const Node *sole_leaf; /* the one column or field that the subtree depends on, if that is all */
    EntryResults *entries; /* with a sole leaf below it */
    bool is_condition;     /* only whether it is true matters, so it may give false for NULL */
    union {
        uint32_t position;          /* EXPR_COLUMN: in the batch */
        Vector constant;            /* EXPR_CONSTANT */
        const ValueSet *set;        /* EXPR_IN over many constants, which then have no nodes */
        const Dictionary *outcomes; /* EXPR_CASE whose results are all constants: one entry a branch */
        BitsPlan *bits;             /* EXPR_BITS */
        Node *body;                 /* EXPR_LAMBDA */
        Membership *membership;     /* EXPR_CALL that searches a list; else NULL */
    };
};

typedef struct Compiler {
    Arena *arena;
    const Column *layout;
    uint32_t layout_count;
} Compiler;

/* `*node` comes zeroed. */
MUST_USE Status node_compile(const Compiler *compiler, const Expr *expr, Node *node);

/* Say that only whether it is true matters. */
void node_mark_condition(Node *node);

/* The rows to evaluate on: at least one. */
typedef struct Input {
    Arena *arena;
    Error *error;
    const Batch *batch;
    const Vector *entries; /* if set, every leaf is this vector rather than a column of the batch */
    const uint32_t *rows;  /* NULL for the first `count` */
    uint32_t count;
} Input;

MUST_USE Status node_evaluate(Node *node, const Input *input, Vector *out);

/* Narrow an input to some of its rows, given by ascending positions in it. */
MUST_USE Status input_narrow(const Input *input, const uint32_t *positions, uint32_t count, Input *out);

/* expr/bits.c */
MUST_USE Status compile_bits(const Compiler *compiler, Node *node);
MUST_USE Status evaluate_bits(Node *node, const Input *input, Vector *out);

/* expr/call.c */
MUST_USE Status evaluate_call(Node *node, const Input *input, Vector *out);

/* expr/each_element.c */
MUST_USE Status compile_lambda(Arena *arena, Node *node);
MUST_USE Status evaluate_lambda(Node *node, const Input *input, Vector *out);

/* expr/reduce.c: of the node's arguments. The result is flat, with as many rows as the list. */
MUST_USE Status evaluate_reduce(const Node *node, const Input *input, const Vector *args, Vector *out);

/* expr/membership.c: of the node's arguments. What it does not answer is for the function's kernel. */
MUST_USE Status compile_membership(Arena *arena, Node *node);
MUST_USE Status evaluate_membership(Node *node, const Input *input, const Vector args[2], bool *answered, Vector *out);

/* expr/conditional.c */
MUST_USE Status evaluate_junction(Node *node, const Input *input, Vector *out);
MUST_USE Status evaluate_in(Node *node, const Input *input, Vector *out);
MUST_USE Status evaluate_case(Node *node, const Input *input, Vector *out);
MUST_USE Status evaluate_coalesce(Node *node, const Input *input, Vector *out);
