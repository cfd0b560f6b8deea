/* tests/fuzz/targets/parquet.c: Parquet files, through the real scan. Inputs lack the magic at both ends. */
#include "fuzz.h"

#define FILLER_BYTES 8192

static void write_file(Arena *arena, Str pages, Str footer) {
    char length[sizeof(uint32_t)];
    store_u32(length, (uint32_t)footer.len);
    Str parts[] = {STR("PAR1"), pages, footer, {length, sizeof length}, STR("PAR1")}, bytes;
    Text text = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(parts); i++) text_add(&text, parts[i]);
    CHECK(text_finish(&text, &bytes) == STATUS_OK);
    fuzz_write_file(bytes);
}

static const char *const tables[] = {
    "read_parquet('$0')",
    "read_parquet(['$0', '$0'], binary_as_string = true, file_row_number = true)",
};

/* The input is a footer alone, so that it can grow and shrink. Its chunks point at zeros. */
void fuzz_parquet_footer(Arena *arena, Str input) {
    static const char filler[FILLER_BYTES];
    tally_connection *connection = fuzz_connect(arena, &input);
    const char *table = CHOOSE(&input, tables);
    Str choices = fuzz_take(&input, TABLE_CHOICE_BYTES);
    write_file(arena, (Str){filler, sizeof filler}, input);
    fuzz_table(arena, connection, table, choices);
}

/* The input is two bytes of the footer's length, the footer, and then the pages. So a change of length among the pages
 * leaves the footer, and the pages before it, readable. */
void fuzz_parquet_pages(Arena *arena, Str input) {
    tally_connection *connection = fuzz_connect(arena, &input);
    size_t way = fuzz_choose(&input, COUNT_OF(tables) + 1);
    Str choices = fuzz_take(&input, TABLE_CHOICE_BYTES);
    size_t footer_bytes = fuzz_choose(&input, 256);
    Str footer = fuzz_take(&input, footer_bytes + 256 * fuzz_choose(&input, 256));
    write_file(arena, input, footer);
    if (way < COUNT_OF(tables))
        fuzz_table(arena, connection, tables[way], choices);
    else
        fuzz_query(arena, connection, "FROM variant_paths('$0', 'v')", STR(""), STR(""), NULL);
}
