/* tests/fuzz/targets/json.c: JSON, as a file and as the argument of parse_json. What parses is written as JSON that
 * parses too. */
#include "variant/json.h"

#include "fuzz.h"
#include "types/characters.h"
#include "types/value_text.h"

static const char *const tables[] = {
    "read_json('$0')",
    "read_json_objects('$0')",
    "read_json('$0', sample_size = 1)",
    "read_json('$0', ignore_errors = true, sample_size = 2)",
    "read_json('$0', format = 'array', records = false)",
    "read_json('$0', format = 'unstructured', maximum_depth = 2)",
    "read_json(['$0', '$0'], format = 'newline_delimited', dateformat = '%d/%m/%Y')",
    "read_json('$0', columns = {a: 'DECIMAL(9,2)', b: 'INT[]', c: 'STRUCT(a DATE, b VARIANT)', d: 'MAP(INT, TEXT)'})",
};

static void parse_as_value(Arena *arena, Str text) {
    JsonParser parser = json_parser(arena);
    Error error = {0};
    Str variant;
    Status status = json_parse(&parser, text, &variant);
    if (status != STATUS_OK) {
        CHECK(json_explain(&parser, status, &error) == STATUS_MEMORY || error.message[0]);
        return;
    }
    Text written = {.arena = arena};
    variant_write_json(NULL, variant_root(variant), &written);
    if (text_finish(&written, &text) != STATUS_OK) return;
    status = json_parse(&parser, text, &variant);
    CHECK(str_is_utf8(text) && (status == STATUS_OK || status == STATUS_MEMORY));
}

void fuzz_json(Arena *arena, Str input) {
    tally_connection *connection = fuzz_connect(arena, &input);
    const char *table = CHOOSE(&input, tables);
    Str choices = fuzz_take(&input, TABLE_CHOICE_BYTES);
    fuzz_write_file(input);
    fuzz_table(arena, connection, table, choices);
    if (str_is_utf8(input)) parse_as_value(arena, input);
}
