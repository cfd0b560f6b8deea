/* function/overload.h: declaring a scalar function by its signatures.
 *
 *     {"left", NULL, "left(text, count)", "The first characters.",
 *      OVERLOADS({{TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = left_row, .flags = FUNCTION_CANNOT_FAIL})},
 *
 * Binding picks the overload whose parameters the arguments reach most cheaply, and the first of those that tie. */
#pragma once

#include "function/scalar.h"

typedef uint64_t TypeSet;

#define TYPE_BIT(id) ((TypeSet)1 << (id))
#define TYPE_SPAN(first, last) (TYPE_BIT((last) + 1) - TYPE_BIT(first))
#define SIGNED_TYPES TYPE_SPAN(TYPE_TINYINT, TYPE_HUGEINT)
#define INTEGER_TYPES TYPE_SPAN(TYPE_TINYINT, TYPE_UBIGINT)
#define FLOAT_TYPES TYPE_SPAN(TYPE_FLOAT, TYPE_DOUBLE)
#define NUMBER_TYPES TYPE_SPAN(TYPE_TINYINT, TYPE_DECIMAL)
#define STRING_TYPES TYPE_SPAN(TYPE_VARCHAR, TYPE_BLOB)

#define ZONED_TYPES TYPE_SPAN(TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ_NS)
#define TIMESTAMP_TYPES (TYPE_SPAN(TYPE_TIMESTAMP, TYPE_TIMESTAMP_NS) | ZONED_TYPES)
#define NANO_TIMESTAMP_TYPES (TYPE_BIT(TYPE_TIMESTAMP_NS) | TYPE_BIT(TYPE_TIMESTAMPTZ_NS))
#define MICRO_TIMESTAMP_TYPES (TIMESTAMP_TYPES & ~NANO_TIMESTAMP_TYPES)

/* Parameters and results are TypeIds or one of these. TYPE_DECIMAL, TYPE_LIST and TYPE_MAP take any of their kind. */
enum {
    EACH = 62, /* the overload stands for one with each type of its set `each` in these places */
    ANY = 63,  /* an argument as it is; a result of the first argument's type, unless `prepare` sets another */
};

#define OVERLOAD_MAX_PARAMS 7

typedef struct Row Row;
typedef Status RowFunction(const Row *row); /* see function/row.h */

typedef struct Overload Overload;
struct Overload {
    uint8_t params[OVERLOAD_MAX_PARAMS];
    uint8_t result;
    TypeSet each;
    bool variadic; /* the last parameter takes one argument or more */

    /* Without a kernel, `row` is called for each row. */
    ScalarKernel *kernel;
    RowFunction *row;
    uint32_t flags;

    /* For the kernel, so that it can serve several functions. */
    int option;
    const void *data;

    /* Optional. Runs when the overload has been chosen and the binding has its types, and may change those and
     * `chosen`, which is this call's own copy. */
    Status (*prepare)(ScalarBinding *binding, Overload *chosen);

    /* Set by binding: */
    const char *name; /* of the function */
    const Zone *zone; /* the connection's */
};

/* The `bind` and `details` of a ScalarFunction. */
#define OVERLOADS(...)                                                                                                 \
    overloads_bind, (const Overload[]) {                                                                               \
        __VA_ARGS__, { .name = NULL }                                                                                  \
    }

MUST_USE Status overloads_bind(ScalarBinding *binding);

/* For each VARIANT among the arguments, add to offered[i] the parameters that stand there in the signatures that the
 * other arguments fit. */
void overloads_offer_for_variants(const ScalarFunction *function, const Argument *args, uint32_t count,
                                  TypeSet *offered);

static inline const Overload *call_overload(const ScalarCall *call) { return call->data; }

/* The result is the argument. */
ScalarKernel identity_kernel;

/* Argument `index` in the type that it will be cast to; a NULL unless it is a constant that converts. */
MUST_USE Status binding_constant(const ScalarBinding *binding, uint32_t index, Value *out);

/* The error for arguments of the wrong types or number. */
MUST_USE Status binding_mismatch(const ScalarBinding *binding);

/* Give all the arguments, and the result, the one type to which they convert. */
MUST_USE Status binding_unify(ScalarBinding *binding);

/* A STATUS_VALUE error that shows the call on that row: "<problem> in 127 + 1". */
MUST_USE Status call_fail(const ScalarCall *call, uint32_t row, const char *problem);

/* Whether it is an integer literal whose value that type, an integer, can hold. */
bool argument_fits(const Argument *arg, const Type *type);

static inline bool argument_is_text_literal(const Argument *arg) {
    return arg->is_literal && arg->type->id == TYPE_VARCHAR;
}
