/* tests/fuzz/targets/csv.c: CSV files: compression, encodings, the sniffer and the reader. */
#include "fuzz.h"

static const char *const tables[] = {
    "read_csv('$0')",
    "'$0'",
    "read_csv('$0', sample_size = 1)",
    "read_csv('$0', ignore_errors = true, sample_size = 2)",
    "read_csv('$0', null_padding = true, strict_mode = false, normalize_names = true)",
    "read_csv('$0', delim = '||', quote = '''', escape = '\\', comment = '#', trim = true)",
    "read_csv('$0', header = false, skip = 1, all_varchar = true, keep_empty_rows = true)",
    "read_csv('$0', delim = ';', decimal_separator = ',', thousands = '.', nullstr = ['NA', ''])",
    "read_csv('$0', dateformat = '%d/%m/%Y', timestampformat = '%d/%m/%Y %H:%M')",
    "read_csv('$0', columns = {a: 'DECIMAL(9,2)', b: 'INT[]', c: 'TIMESTAMPTZ'}, ignore_errors = true)",
    "read_csv('$0', encoding = 'latin-1')",
    "read_csv(['$0', '$0'], encoding = 'utf-16')",
};

void fuzz_csv(Arena *arena, Str input) {
    tally_connection *connection = fuzz_connect(arena, &input);
    const char *table = CHOOSE(&input, tables);
    Str choices = fuzz_take(&input, TABLE_CHOICE_BYTES);
    fuzz_write_file(input);
    fuzz_table(arena, connection, table, choices);
}
