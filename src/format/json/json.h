/* format/json/json.h: JSON files as a text format.
 *
 *     layout.c    finds how a file holds its documents, and cuts it between them, with the help of brackets.c
 *     records.c   walks the documents of a piece, and deals with those that are not JSON
 *     guess.c     gathers the traits (traits.c) of a sample's values, and settles on a shape (shape.h)
 *     parser.c    reads documents of that shape into vectors, with a reader for each (reader.c)
 *
 * A value is a misfit exactly when the guess would have differed for seeing it, so types do not depend on the sample.
 */
#pragma once

#include "format/text/text_format.h"
#include "function/scalar/date_pattern.h"

typedef enum JsonLayout { LAYOUT_DETECT, LAYOUT_LINES, LAYOUT_ARRAY, LAYOUT_CONCATENATED } JsonLayout;

/* Whether documents are objects whose keys are the columns. If not, each is a value of the only column. */
typedef enum JsonRecords { RECORDS_DETECT, RECORDS_YES, RECORDS_NO } JsonRecords;

typedef struct JsonFormat {
    TextFormat base;
    JsonLayout layout;
    JsonRecords records;
    FieldList columns;      /* if there are any, nothing is guessed. Their names differ by more than case. */
    uint32_t maximum_depth; /* a value within so many containers is a VARIANT */
    bool keeps_null;        /* a document that is `null` is the Variant null */
    const Format *date_format, *timestamp_format; /* NULL for ISO 8601 */
} JsonFormat;

typedef struct JsonFile {
    TextFile base;
    JsonLayout layout;
    const struct JsonTable *table;
    uint32_t position; /* among the table's files */
} JsonFile;

extern const TextOps json_text_ops;

/* The value of a `dateformat` or `timestampformat` option. */
MUST_USE Status json_option_format(const OptionContext *context, const TableArgument *arg, const Format **out);
