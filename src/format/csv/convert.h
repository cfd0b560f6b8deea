/* format/csv/convert.h: from a column's cells to its values. */
#pragma once

#include "format/csv/csv.h"

typedef struct CsvConversion {
    const CsvOptions *options;
    const Zone *zone;
    const CsvColumn *column;
    Arena *arena;
    Error *error;
    uint32_t *failures; /* gains the rows whose cells do not fit, in order; has room for them all */
    uint32_t failure_count;
    const char *doubtful_cell; /* one that failed only for having two meanings, which a wider guess may settle */
} CsvConversion;

/* `cells` come from csv_cells. A guessed type takes only what would have left the guess as it is. */
MUST_USE Status csv_convert(CsvConversion *conversion, const Vector *cells, Vector *out);
