/* What every aggregate promises, tried by binding each in many forms.
 *
 * One that does not set `keeps_nulls` is unchanged by rows whose first argument is NULL, which the planner leaves out.
 * And a state, written by its codec or else copied, needs nothing of the arena that it was made in. */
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

static States new_state(const AggregateKernel *kernel) {
    States states = {.stride = kernel->state_bytes};
    OK(ARENA_ZEROS(&arena, states.stride, &states.base));
    return states;
}

static States state_of(const AggregateKernel *kernel, Arena *own, const Vector *args, const uint32_t *rows,
                       uint32_t count) {
    States states = new_state(kernel);
    if (count)
        OK(kernel->ops->update(&(AggregateUpdate){kernel, own, &arena, &error, args, rows, NULL, count, states}));
    return states;
}

static Str finish(const AggregateKernel *kernel, States states) {
    Vector results;
    Value result;
    Text text = {.arena = &arena};
    Str written;
    OK(vector_new(&arena, kernel->result, 1, &results));
    OK(kernel->ops->finish(&(AggregateFinish){kernel, &arena, &error, states}, &results));
    OK(vector_get(&arena, &results, 0, &result));
    value_write_sql(&result, &text);
    OK(text_finish(&text, &written));
    return written;
}

static Str result_of(const AggregateKernel *kernel, const Vector *args, const uint32_t *rows, uint32_t count) {
    return finish(kernel, state_of(kernel, &arena, args, rows, count));
}

static void make_arguments(const AggregateBinding *binding, Vector *args) {
    for (uint32_t i = 0, passed = 0; i < binding->arg_count; i++) {
        if (!binding->args[i].type) continue;
        args[passed] = make_column(passed ? other_column : first_column, binding->args[i].type);
        passed++;
    }
}

static void check_keeps_nulls(const AggregateBinding *binding) {
    const AggregateKernel *kernel = &binding->kernel;
    Vector args[MAX_ARGS];
    if (binding->condition_count == binding->arg_count - binding->order_count) return; /* Their bits are never NULL. */
    make_arguments(binding, args);
    bool nulls_matter =
        !str_equal(result_of(kernel, args, NULL, ROW_COUNT), result_of(kernel, args, (uint32_t[]){1, 2, 4, 5}, 4)) ||
        !str_equal(result_of(kernel, args, (uint32_t[]){0, 3, 6}, 3), result_of(kernel, args, NULL, 0));
    if (nulls_matter != kernel->keeps_nulls)
        fail_msg("%s of %u arguments and %u keys is wrong about keeps_nulls", binding->function->name,
                 binding->arg_count - binding->order_count, binding->order_count);
}

typedef LIST_OF(Str) Forms;

/* At an odd address. */
static void add_form(const AggregateKernel *kernel, const void *state, Forms *forms) {
    size_t size = kernel->codec->measure(kernel, state);
    uint8_t *room;
    if (!size) return;
    OK(ARENA_ARRAY(&arena, size + 1, &room));
    assert_ptr_equal(kernel->codec->write(kernel, state, room + 1), room + 1 + size);
    OK(LIST_PUSH(&arena, forms, (Str){(const char *)room + 1, size}));
}

/* The states of several runs of the rows give the same, whether they are combined or travel in the smallest parts. */
static void check_codec(const AggregateBinding *binding) {
    static const uint32_t rows[ROW_COUNT] = {0, 1, 2, 3, 4, 5, 6}, ends[] = {0, 1, 6, ROW_COUNT};
    const AggregateKernel *kernel = &binding->kernel;
    const StateCodec *codec = kernel->codec;
    Vector args[MAX_ARGS];
    Forms forms = {0};
    Arena own;
    make_arguments(binding, args);
    arena_init(&own, &budget);
    AggregateCombine combine = {
        kernel, &arena, &arena, &error, .groups = &(uint32_t){0}, .pair_count = 1, .states = new_state(kernel)};
    for (uint32_t i = 0, first = 0; i < COUNT_OF(ends); first = ends[i++]) {
        uint8_t *state = state_of(kernel, &own, args, rows + first, ends[i] - first).base,
                *part = new_state(kernel).base;
        combine.sources = (const uint8_t *[]){state};
        OK(kernel->ops->combine(&combine));
        while (codec && codec->divide && codec->divide(state, 1, part)) add_form(kernel, part, &forms);
        if (codec) add_form(kernel, state, &forms);
        if (!codec && own.held_bytes) fail_msg("%s uses its arena, and has no codec", binding->function->name);
        arena_destroy(&own);
    }
    if (!codec) return;
    States arrived = new_state(kernel);
    for (uint32_t i = 0; i < forms.count; i++) {
        OK(codec->absorb(&combine, forms.items[i], arrived.base));
        memset((char *)forms.items[i].ptr, 0xFF, forms.items[i].len);
    }
    if (!str_equal(finish(kernel, arrived), finish(kernel, combine.states)))
        fail_msg("%s of %u arguments is changed by its codec", binding->function->name, binding->arg_count);
}

typedef void Check(const AggregateBinding *binding);

/* `form` picks the arguments, as the digits of a number. Returns whether the function takes them. */
static bool try_form(Check *check, const AggregateFunction *function, uint32_t arg_count, uint32_t order_count,
                     bool within_group, const Argument *choices, uint32_t choice_count, uint32_t form) {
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
    check(&binding);
    return true;
}

static void check_every_form(Check *check) {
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
                    was_bound |=
                        try_form(check, function, count, order > 0, order == 2, choices, COUNT_OF(choices), form);
        if (!was_bound) fail_msg("%s takes none of the forms that are tried", function->name);
    }
}

static void keeps_nulls_says_whether_nulls_matter(void **state) {
    (void)state;
    check_every_form(check_keeps_nulls);
}

static void states_need_nothing_of_their_arenas(void **state) {
    (void)state;
    check_every_form(check_codec);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_nulls_says_whether_nulls_matter),
                                       cmocka_unit_test(states_need_nothing_of_their_arenas)};
    budget_init(&budget, SIZE_MAX);
    arena_init(&arena, &budget);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(&arena);
    return failures;
}
