/* format/csv/csv.h: reading CSV: the options, and what the parts of the reader share.
 *
 * layout.c finds each file's dialect and header, and guess.c the columns' types. split.c finds the fields of a piece,
 * rows.c picks out the rows and takes a column's cells from them, convert.c makes values of those, and parser.c drives
 * the three. */
#pragma once

#include "format/csv/split.h"
#include "format/text/text_format.h"
#include "function/scalar/date_pattern.h"

typedef enum Choice { CHOICE_GUESS, CHOICE_NO, CHOICE_YES } Choice;

typedef struct CsvOptions {
    CsvDialect dialect; /* the delimiter is empty unless it was given */
    bool has_quote, has_escape;
    Choice header, trim, keep_empty_rows, allow_quoted_nulls;
    bool has_skip;
    uint64_t skip_lines;
    FieldList columns, types;
    TextList names, null_texts, never_null;
    bool all_varchar, no_detection, null_padding, normalize_names, is_lenient;
    char decimal_separator; /* 0 unless it was given */
    bool has_thousands;
    char thousands;
    const Format *date_format, *timestamp_format;
} CsvOptions;

typedef struct CsvFormat {
    TextFormat base;
    CsvOptions options;
} CsvFormat;

/* How the cells of a column are read. */
typedef struct CsvColumn {
    const Type *type;
    bool is_given; /* by the user, so a cell that does not fit is a bad row */
    bool is_never_null;
    bool is_approximate; /* it may lose digits, since no finer type holds the column */
    bool is_signed;      /* its numbers have minus signs, so a plus sign is not that of a phone number */
    uint8_t styles;      /* the NumberStyles or DateOrders that it may have; a cell must mean the same in all */
} CsvColumn;

typedef struct CsvFile {
    TextFile base;
    const CsvOptions *options;
    CsvDialect dialect;
    size_t data_offset; /* of the first row */
    bool trims;         /* spaces around a field are no part of it */
    bool keeps_empty_rows, has_quoted_nulls;
    bool refuses_totals;
    bool starts_typed; /* its first column holds numbers or dates */
    uint32_t column_count;
    Field *fields;      /* guess_end sets the types */
    CsvColumn *columns; /* guess_end sets them */
    uint32_t *guesses;  /* for each column, its place in the guess */
} CsvFile;

static inline const CsvOptions *csv_options(const TextFormat *format) { return &((const CsvFormat *)format)->options; }

extern const TextOps csv_ops;

/* The options of read_csv that are the format's own. */
OptionSet csv_option_set(CsvOptions *options);

/* For the writer's options too. A character is one ASCII byte, or 0 for the empty string. */
MUST_USE Status csv_option_character(const OptionContext *context, const TableArgument *arg, char *out);
MUST_USE Status csv_option_delimiter(const OptionContext *context, const TableArgument *arg, Str *out);
MUST_USE Status csv_option_line_end(const OptionContext *context, const TableArgument *arg, Str *out);
MUST_USE Status csv_option_format(const OptionContext *context, const TableArgument *arg, const Format **out);
MUST_USE Status csv_check_dialect(Error *error, const CsvDialect *dialect);

/* The entries of csv_ops. */
MUST_USE Status csv_open(const TextFormat *format, const OpenContext *context, const TextPiece *head, TextFile **out);
MUST_USE Status csv_guess_begin(const TextFormat *format, const OpenContext *context, TextFile *const *files,
                                uint32_t file_count, TextGuess **out);
MUST_USE Status csv_guess_observe(TextGuess *guess, const TextFile *file, const TextPiece *piece, uint64_t *row_count);
MUST_USE Status csv_guess_end(TextGuess *guess, bool has_seen_all);
