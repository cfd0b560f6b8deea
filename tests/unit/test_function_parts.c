/* The arithmetic and searching under the scalar functions, each against a plain way of doing the same. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/hash.h"
#include "function/scalar/substring_search.h"
#include "types/calendar.h"
#include "types/divisor.h"

static void check_division(int64_t value, int64_t by) {
    int64_t floor = value / by - (value % by < 0);
    assert_true(divisor_truncate(divisor_of(by), value) == value / by);
    assert_true(divisor_floor(divisor_of(by), value) == floor);
    assert_true(floor_divide(value, by) == floor);
}

static void reciprocals_divide_exactly(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 20000; i++) {
        int64_t by = i < 1000 ? (int64_t)i : i % 2 ? (int64_t)(hash_word(i) >> (i % 63 + 1)) : INT64_C(1) << i % 63;
        by = MAX(by, 2);
        int64_t multiple = INT64_MAX / by * by;
        const int64_t values[] = {0,
                                  1,
                                  -1,
                                  by,
                                  by - 1,
                                  -by,
                                  multiple,
                                  multiple - 1,
                                  -multiple,
                                  -multiple - 1,
                                  INT64_MAX,
                                  INT64_MIN,
                                  (int64_t)hash_word(~i)};
        for (size_t j = 0; j < COUNT_OF(values); j++) check_division(values[j], by);
    }
}

static Civil day_after(Civil date) {
    if (date.day < days_in_month(date.year, date.month)) return (Civil){date.year, date.month, date.day + 1};
    return civil_from_months(civil_months(date) + 1);
}

static void days_follow_the_calendar(void **state) {
    (void)state;
    assert_int_equal(civil_to_days((Civil){1970, 1, 1}), 0);
    const int64_t starts[] = {INT32_MIN, -800000, -CYCLE_DAYS / 2, INT32_MAX - CYCLE_DAYS};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        Civil expected = civil_from_days(starts[i]);
        for (int64_t days = starts[i]; days <= starts[i] + CYCLE_DAYS; days++, expected = day_after(expected)) {
            Civil date = civil_from_days(days);
            assert_memory_equal(&date, &expected, sizeof date);
            assert_true(civil_to_days(date) == days);
        }
    }
}

/* In a block of exactly that size, so that a sanitizer sees any read beyond it. */
static Str random_text(size_t len, uint64_t seed) {
    char *bytes = malloc(MAX(len, 1));
    assert_non_null(bytes);
    for (size_t i = 0; i < len; i++) bytes[i] = hash_combine(seed << 16, i) % 12 ? 'a' : 'b';
    return (Str){bytes, len};
}

static void search_finds_the_first_occurrence(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 40000; seed++) {
        Str text = random_text(seed % 200, seed), needle = random_text(hash_word(seed) % (seed % 3 ? 6 : 70), ~seed);
        size_t expected = 0;
        while (expected + needle.len <= text.len && memcmp(text.ptr + expected, needle.ptr, needle.len) != 0)
            expected++;
        if (expected + needle.len > text.len) expected = NOT_FOUND;
        uint8_t found;
        substring_find_in_each(&text, 1, needle, &found);
        assert_int_equal(found, expected != NOT_FOUND);
        assert_int_equal(substring_find(text, needle), expected);
        free((void *)text.ptr);
        free((void *)needle.ptr);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reciprocals_divide_exactly),
                                       cmocka_unit_test(days_follow_the_calendar),
                                       cmocka_unit_test(search_finds_the_first_occurrence)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
