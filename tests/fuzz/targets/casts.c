/* tests/fuzz/targets/casts.c: the small languages within strings: values, formats, patterns and paths.
 * The input is two lines. */
#include "fuzz.h"

static const char *const queries[] = {
    "SELECT TRY_CAST('$1' AS TINYINT), TRY_CAST('$1' AS UBIGINT), TRY_CAST('$1' AS HUGEINT), '$1'::BOOLEAN",
    "SELECT TRY_CAST('$1' AS FLOAT), TRY_CAST('$1' AS DOUBLE), TRY_CAST('$1' AS DECIMAL(38, 9)), '$1'::DECIMAL(4, 1)",
    "SELECT TRY_CAST('$1' AS DATE), TRY_CAST('$1' AS TIME), TRY_CAST('$1' AS TIMESTAMP_NS), '$1'::TIMESTAMPTZ",
    "SELECT TRY_CAST('$1' AS INTERVAL), TRY_CAST('$1' AS UUID), '$1'::BLOB",
    "SELECT TRY_CAST('$1' AS INT[][]), TRY_CAST('$1' AS MAP(TEXT, INT)), '$1'::STRUCT(a TEXT[], b DATE)",
    "SELECT try_variant_get('$1'::VARIANT, '$', '$2')",
    "SELECT variant_get(parse_json('$1'), '$2')",
    "SELECT strptime('$1', '$2')",
    "SELECT try_to_timestamp('$1', '$2')",
    "SELECT strftime('$1'::TIMESTAMPTZ, '$2')",
    "SELECT date_format('$1'::TIMESTAMP, '$2')",
    "SELECT '$1'::TIMESTAMP AT TIME ZONE '$2'",
    "SELECT printf('$2', 12, 3.5::DOUBLE, '$1')",
    "SELECT format('$2', 12, 3.5::DOUBLE, '$1')",
    "SELECT '$1' LIKE '$2', '$1' ILIKE '$2' ESCAPE '!', '$1' GLOB '$2'",
    "SELECT regexp_replace('$1', '$2', '$1', 'g'), regexp_extract_all('$1', '$2')",
    "SELECT url_decode('$1'), from_base64('$1')",
};

void fuzz_casts(Arena *arena, Str input) {
    tally_connection *connection = fuzz_connect(arena, &input);
    const char *query = CHOOSE(&input, queries);
    Str first = fuzz_split(&input, '\n');
    fuzz_query(arena, connection, query, first, input, NULL);
}
