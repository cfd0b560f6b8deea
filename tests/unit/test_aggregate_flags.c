/* An aggregate that does not set `keeps_nulls` promises that rows whose first argument is NULL change nothing, and the
 * planner leaves such rows out. This binds every aggregate in many forms, and runs each with and without them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "function/aggregate.h"
#include "function/cast.h"
#include "types/value_text.h"

#define MAX_ARGS 4
#define ROW_COUNT 7
#define OK(call) assert_int_equal(call, STATUS_OK)

static Budget budget;
static Arena arena;
static Error error;

/* The first argument is NULL in the rows at the ends and in the middle, and 0 stands for NULL. */
static const int first_column[ROW_COUNT] = {0, 3, 1, 0, 2, 3, 0};
static const int other_column[ROW_COUNT] = {1, 4, 2, 0, 5, 3, 9};

static Vector make_column(const int *numbers, const Type *type) {
    Value values[ROW_COUNT];
    for (size_t i = 0; i < ROW_COUNT; i++) {
        Value number = value_integer(type_is_timestamp(type) ? type : type_of(TYPE_INTEGER), numbers[i]);
        values[i] = value_null(type);
        if (numbers[i]) OK(cast_value(&arena, &error, &number, type, CAST_OR_FAIL, &values[i]));
    }
    Vector column;
    OK(vector_from_values(&arena, type, values, ROW_COUNT, &column));
    return column;
}

static Str result_of(const AggregateKernel *kernel, const Vector *args, const uint32_t *rows, uint32_t count) {
    States states = {.stride = kernel->state_bytes};
    Vector results;
    Value result;
    Text text = {.arena = &arena};
    Str written;
    OK(ARENA_ZEROS(&arena, states.stride, &states.base));
    if (count)
        OK(kernel->ops->update(&(AggregateUpdate){kernel, &arena, &arena, &error, args, rows, NULL, count, states}));
    OK(vector_new(&arena, kernel->result, 1, &results));
    OK(kernel->ops->finish(&(AggregateFinish){kernel, &arena, &error, states}, &results));
    OK(vector_get(&arena, &results, 0, &result));
    value_write_sql(&result, &text);
    OK(text_finish(&text, &written));
    return written;
}

static bool nulls_matter(const AggregateBinding *binding) {
    Vector args[MAX_ARGS];
    uint32_t passed = 0;
    for (uint32_t i = 0; i < binding->arg_count; i++) {
        if (!binding->args[i].type) continue;
        args[passed] = make_column(passed ? other_column : first_column, binding->args[i].type);
        passed++;
    }
    const AggregateKernel *kernel = &binding->kernel;
    return !str_equal(result_of(kernel, args, NULL, ROW_COUNT), result_of(kernel, args, (uint32_t[]){1, 2, 4, 5}, 4)) ||
           !str_equal(result_of(kernel, args, (uint32_t[]){0, 3, 6}, 3), result_of(kernel, args, NULL, 0));
}

/* `form` picks the arguments, as the digits of a number. Returns whether the function takes them. */
static bool try_form(const AggregateFunction *function, uint32_t arg_count, uint32_t order_count, bool within_group,
                     const Argument *choices, uint32_t choice_count, uint32_t form) {
    Argument args[MAX_ARGS];
    for (uint32_t i = 0; i < arg_count; i++, form /= choice_count) args[i] = choices[form % choice_count];
    AggregateBinding binding = {.arena = &arena,
                                .error = &error,
                                .function = function,
                                .args = args,
                                .arg_count = arg_count,
                                .order = &(AggregateOrder){.nulls_first = true},
                                .order_count = order_count,
                                .within_group = within_group};
    arena_reset(&arena);
    error_clear(&error);
    if (aggregate_function_bind(&binding) != STATUS_OK || !binding.kernel.argument) return false;
    if (binding.condition_count == arg_count - order_count) return true; /* Their bits are never NULL. */
    if (nulls_matter(&binding) != binding.kernel.keeps_nulls)
        fail_msg("%s of %u arguments and %u keys is wrong about keeps_nulls", function->name, arg_count - order_count,
                 order_count);
    return true;
}

static void keeps_nulls_says_whether_nulls_matter(void **state) {
    (void)state;
    const Value one = value_integer(type_of(TYPE_INTEGER), 1), no = value_boolean(false),
                mode = value_varchar(STR("default"));
    const Argument choices[] = {{.type = type_of(TYPE_INTEGER)},       {.type = type_of(TYPE_DOUBLE)},
                                {.type = type_of(TYPE_VARCHAR)},       {.type = type_of(TYPE_BOOLEAN)},
                                {.type = one.type, .constant = &one},  {.type = no.type, .constant = &no},
                                {.type = mode.type, .constant = &mode}};
    const AggregateFunction *function;
    for (size_t i = 0; (function = aggregate_function_at(i)); i++) {
        bool was_bound = false;
        for (uint32_t count = 1, form_count = COUNT_OF(choices); count <= MAX_ARGS;
             count++, form_count *= COUNT_OF(choices))
            for (uint32_t form = 0; form < form_count; form++)
                for (uint32_t order = 0; order < 3; order++) /* none, ORDER BY, WITHIN GROUP */
                    was_bound |= try_form(function, count, order > 0, order == 2, choices, COUNT_OF(choices), form);
        if (!was_bound) fail_msg("%s takes none of the forms that are tried", function->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_nulls_says_whether_nulls_matter)};
    budget_init(&budget, SIZE_MAX);
    arena_init(&arena, &budget);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(&arena);
    return failures;
}
