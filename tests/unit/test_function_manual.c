/* Checks that docs/functions.md is what the function tables say. With --write, it writes the page instead. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "function/aggregate.h"
#include "function/window.h"
#include "source/source.h"

#define MANUAL_PATH "docs/functions.md"

static const char introduction[] =
    "# Functions\n\n"
    "<!-- Generated from the function tables by `build/test_function_manual --write`. -->\n\n"
    "Case and underscores in a name do not count: `startsWith` is `starts_with`. A NULL argument gives NULL, unless a\n"
    "function says otherwise. Positions count from 1, and in text they count code points. A *moment* is a date or a\n"
    "timestamp and, where that makes sense, a time or an interval. [Types](types.md) gives the rules for converting\n"
    "arguments and for the types of results. `coalesce`, `nullif` and `if` are part of [the language](sql.md).\n\n"
    "A [lambda](#lambdas) is written `lambda x, i: x * i` or `(x, i) -> x * i`. `[x * 2 FOR x IN list IF x > 0]`\n"
    "filters and transforms at once. A body may read whatever the call could. Its parameters hide other names, though\n"
    "`t.c` still means a column c of a table t, and no subquery, aggregate or window in it can read them.\n";

/* A bar would end the cell. */
static void add_cell_text(Text *page, const char *text) {
    for (; *text; text++) {
        if (*text == '|') text_add_char(page, '\\');
        text_add_char(page, *text);
    }
}

static void add_name(Text *page, Str name, const char *usage, bool *is_first) {
    for (size_t i = 0; i + name.len <= strlen(usage); i++)
        if (str_equal_nocase((Str){usage + i, name.len}, name) && (!i || usage[i - 1] == ' ') &&
            strchr("( ", usage[i + name.len]))
            return;
    text_printf(page, "%s`%.*s`", *is_first ? " " : ", ", STR_ARG(name));
    *is_first = false;
}

/* The last column has the names that the usage does not show. */
static void add_row(Text *page, const char *name, const char *aliases, const char *usage, const char *summary) {
    text_add_c(page, "| `");
    add_cell_text(page, usage);
    text_add_c(page, "` | ");
    add_cell_text(page, summary);
    text_add_c(page, " |");
    bool is_first = true;
    if (name[0] >= 'a' && name[0] <= 'z') add_name(page, str_from_c(name), usage, &is_first);
    while (aliases && *aliases) {
        size_t len = strcspn(aliases, " ");
        add_name(page, (Str){aliases, len}, usage, &is_first);
        aliases += len + (aliases[len] == ' ');
    }
    text_add_c(page, " |\n");
}

static void add_heading(Text *page, const char *title) {
    text_printf(page, "\n## %s\n\n| Function | Result | Also named |\n|---|---|---|\n", title);
}

static Status write_manual(Arena *arena, Str *out) {
    Text page = {.arena = arena};
    text_add_c(&page, introduction);
    const ScalarFamily *family;
    for (size_t i = 0; (family = scalar_family_at(i)); i++) {
        add_heading(&page, family->title);
        for (const ScalarFunction *f = family->functions; f < family->functions + family->count; f++)
            add_row(&page, f->name, f->aliases, f->usage, f->summary);
    }
    add_heading(&page, "Aggregates");
    const AggregateFunction *aggregate;
    for (size_t i = 0; (aggregate = aggregate_function_at(i)); i++)
        add_row(&page, aggregate->name, aggregate->aliases, aggregate->usage, aggregate->summary);
    add_heading(&page, "Window functions");
    const WindowFunction *window;
    for (size_t i = 0; (window = window_function_at(i)); i++)
        add_row(&page, window->name, window->aliases, window->usage, window->summary);
    add_heading(&page, "Table functions");
    const TableFunction *table;
    for (size_t i = 0; (table = table_function_at(i)); i++)
        add_row(&page, table->name, table->aliases, table->usage, table->summary);
    return text_finish(&page, out);
}

static void manual_is_current(void **state) {
    const Str *manual = *state;
    FILE *file = fopen(MANUAL_PATH, "rb");
    assert_non_null(file);
    size_t same = 0;
    while (same < manual->len && fgetc(file) == (uint8_t)manual->ptr[same]) same++;
    bool is_current = same == manual->len && fgetc(file) == EOF;
    fclose(file);
    if (!is_current) fail_msg(MANUAL_PATH " is out of date: run this program with --write");
}

static void check_name(Str name, const ScalarFunction *function) {
    if (scalar_function_find(name) != function || aggregate_function_find(name))
        fail_msg("%.*s names another function too", STR_ARG(name));
}

static void names_are_unique(void **state) {
    (void)state;
    const ScalarFamily *family;
    for (size_t i = 0; (family = scalar_family_at(i)); i++) {
        for (const ScalarFunction *f = family->functions; f < family->functions + family->count; f++) {
            check_name(str_from_c(f->name), f);
            for (const char *alias = f->aliases; alias; alias = strchr(alias, ' ')) {
                alias += *alias == ' ';
                check_name((Str){alias, strcspn(alias, " ")}, f);
            }
        }
    }
}

static bool save(Str manual) {
    FILE *file = fopen(MANUAL_PATH, "wb");
    if (!file) return false;
    bool written = fwrite(manual.ptr, 1, manual.len, file) == manual.len;
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv) {
    Budget budget;
    Arena arena;
    Str manual;
    budget_init(&budget, SIZE_MAX);
    arena_init(&arena, &budget);
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(manual_is_current, &manual),
                                       cmocka_unit_test(names_are_unique)};
    int failed = write_manual(&arena, &manual) != STATUS_OK;
    if (!failed)
        failed =
            argc > 1 && strcmp(argv[1], "--write") == 0 ? !save(manual) : cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(&arena);
    return failed;
}
