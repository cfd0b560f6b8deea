/* tests/fuzz/queries.c: running SQL for a target, as a client would. */
#include "catalog/settings.h"
#include "fuzz.h"
#include "types/characters.h"

#define PRINTED_CELLS 1000

/* NULL stands for the target's directory. */
static const char *const bounds[][2] = {
    {"threads", "1"},
    {"memory_limit", "32MB"},
    {"statement_timeout", "200ms"},
    {"temp_directory", NULL},
};

static void close_connection(void *connection) { tally_close(connection); }

tally_connection *fuzz_connect(Arena *arena, Str *input) {
    static const char *const batch_sizes[] = {"2048", "3", "17"};
    tally_connection *connection;
    CHECK(tally_open(&connection) == TALLY_OK);
    CHECK(arena_defer(arena, close_connection, connection) == STATUS_OK);
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        CHECK(tally_set(connection, bounds[i][0], bounds[i][1] ? bounds[i][1] : fuzz_directory()) == TALLY_OK);
    CHECK(tally_set(connection, "batch_size", CHOOSE(input, batch_sizes)) == TALLY_OK);
    return connection;
}

bool fuzz_is_bounding_setting(Str name) {
    Error error = {0};
    const Setting *named, *bounding;
    if (setting_find(name, &error, &named) != STATUS_OK) return false;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (setting_find(str_from_c(bounds[i][0]), &error, &bounding) == STATUS_OK && bounding == named) return true;
    return false;
}

static bool succeeded(const tally_connection *connection, tally_status status) {
    if (status == TALLY_OK || status == TALLY_DONE) return status == TALLY_OK;
    const tally_error *error = tally_last_error(connection);
    CHECK(status != TALLY_ERROR_MISUSE && error->status == status && error->message[0]);
    return false;
}

static void print_row(const tally_connection *connection, tally_result *result) {
    for (size_t i = 0; i < tally_column_count(result); i++) {
        tally_string json;
        if (succeeded(connection, tally_get_json(result, i, &json))) CHECK(str_is_utf8((Str){json.data, json.length}));
    }
}

static void keep(Arena *arena, Str text, Str *out) {
    if (str_copy(arena, text, out) != STATUS_OK) *out = STR("");
}

void fuzz_execute(Arena *arena, tally_connection *connection, tally_statement *statement, Cell *cell) {
    tally_result *result;
    tally_status status = tally_execute(statement, &result);
    tally_statement_close(statement);
    if (!succeeded(connection, status)) return;
    size_t width = MAX(tally_column_count(result), 1), column = cell ? cell->column % width : 0;
    if (cell) keep(arena, str_from_c(tally_column_name(result, column)), &cell->name);
    for (size_t row = 0; row * width < PRINTED_CELLS && succeeded(connection, tally_next_row(result)); row++) {
        tally_string text;
        print_row(connection, result);
        if (cell && row <= cell->row && !tally_is_null(result, column) &&
            succeeded(connection, tally_get_text(result, column, &text)))
            keep(arena, (Str){text.data, text.length}, &cell->value);
    }
    tally_result_close(result);
}

void fuzz_query(Arena *arena, tally_connection *connection, const char *pattern, Str a, Str b, Cell *cell) {
    Str parts[] = {str_from_c(fuzz_path()), a, b}, sql;
    Text text = {.arena = arena};
    for (const char *at = pattern; *at; at++) {
        if (at[0] != '$' || at[1] < '0' || at[1] > '2') {
            text_add_char(&text, *at);
            continue;
        }
        char quote = at[-1];
        Str part = parts[*++at - '0'];
        for (size_t i = 0; i < part.len; i++) {
            text_add_char(&text, part.ptr[i]);
            if (part.ptr[i] == quote) text_add_char(&text, quote);
        }
    }
    tally_statement *statement;
    if (text_finish(&text, &sql) == STATUS_OK &&
        succeeded(connection, tally_prepare(connection, sql.ptr, sql.len, NULL, &statement)))
        fuzz_execute(arena, connection, statement, cell);
}

/* Each comes before and after the table. Between them they prune, skip rows, and read parts of nested columns. */
static const char *const questions[][2] = {
    {"SELECT *", "WHERE \"$1\" = '$2'"},
    {"SELECT *", "WHERE \"$1\" > '$2'"},
    {"SELECT *", "WHERE \"$1\" IS NULL"},
    {"SELECT *", "WHERE \"$1\"::VARCHAR IN ('$2', '1')"},
    {"SELECT *", "ORDER BY \"$1\" DESC LIMIT 2"},
    {"SELECT count(*), count(\"$1\"), min(\"$1\"), max(\"$1\")", ""},
    {"SELECT \"$1\", count(*)", "GROUP BY 1"},
    {"SELECT count(DISTINCT \"$1\")", ""},
    {"SELECT ARRAY_TO_MV(\"$1\"), count(*)", "GROUP BY 1"},
    {"SELECT len(\"$1\")", "WHERE list_contains(\"$1\", '1')"},
    {"SELECT unnest(\"$1\")", ""},
    {"SELECT \"$1\".a", ""},
    {"SELECT \"$1\".a::VARCHAR, TRY_CAST(\"$1\".b[1] AS INT)", "WHERE TRY_CAST(\"$1\".a AS BIGINT) > 1"},
    {"SELECT \"$1\".c.a, count(*)", "WHERE \"$1\".a IS NOT NULL GROUP BY 1"},
    {"SELECT \"$1\".a::INT, \"$1\".c", "WHERE \"$1\".a IN (1, 70000) OR \"$1\".c.a = 'deep'"},
    {"SELECT unnest(\"$1\".b)::TEXT, list_transform(\"$1\".b::VARIANT[], x -> x.a)", ""},
    {"SELECT \"$1\" IS NULL", ""},
};

void fuzz_table(Arena *arena, tally_connection *connection, const char *table, Str choices) {
    const char *const *question = CHOOSE(&choices, questions);
    Cell cell = {.column = fuzz_choose(&choices, 256), .value = STR("1")};
    cell.row = fuzz_choose(&choices, 16);
    Text all = {.arena = arena}, some = {.arena = arena};
    Str sql;
    text_printf(&all, "FROM %s", table);
    CHECK(text_finish(&all, &sql) == STATUS_OK);
    fuzz_query(arena, connection, sql.ptr, STR(""), STR(""), &cell);
    text_printf(&some, "%s FROM %s %s", question[0], table, question[1]);
    if (cell.name.ptr && text_finish(&some, &sql) == STATUS_OK)
        fuzz_query(arena, connection, sql.ptr, cell.name, cell.value, NULL);
}
