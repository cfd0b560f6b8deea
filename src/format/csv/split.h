/* format/csv/split.h: finding where fields and records end.
 *
 * A quote opens a field only at its start, after any spaces; elsewhere it is text. Outside quotes, each of CR, LF and
 * CR LF ends a record. */
#pragma once

#include "base/text.h"

typedef struct CsvDialect {
    Str delimiter;               /* of 1 to 4 bytes */
    char quote, escape, comment; /* each 0 for none. An escape that is the quote stands for doubling it. */
} CsvDialect;

typedef struct CsvRecord {
    uint32_t first; /* field i lies between bounds[first + i] and bounds[first + i + 1] */
    uint32_t field_count;
    bool is_malformed; /* a quote is left open, or text follows a closing one */
} CsvRecord;

typedef struct CsvSplitter {
    const CsvDialect *dialect;
    Str text;
    size_t at; /* the start of the next record */
    /* The result of the last csv_split. A bound is the offset from `base` of the byte after a separator's first. */
    const char *base;
    uint32_t *bounds;
    CsvRecord *records;
    uint32_t record_count;
    Budget *budget;
    Block *bound_block;
} CsvSplitter;

#define CSV_SPLIT_MAX_RECORDS 2048u

MUST_USE Status csv_splitter_init(Arena *arena, CsvSplitter *out);

/* The text is padded as a piece is. */
static inline void csv_splitter_start(CsvSplitter *splitter, const CsvDialect *dialect, Str text, size_t at) {
    splitter->dialect = dialect;
    splitter->text = text;
    splitter->at = at;
}

/* Find the next records, at most `max_records` and perhaps none; STATUS_DONE when there is no more text. The end of the
 * text ends a record. Comments are left out, and blank lines are not. */
MUST_USE Status csv_split(CsvSplitter *splitter, Error *error, uint32_t max_records);

/* With any quotes. */
ALWAYS_INLINE Str csv_field(const CsvSplitter *splitter, const CsvRecord *record, uint32_t field) {
    const uint32_t *bounds = splitter->bounds + record->first + field;
    size_t start = bounds[0] + (field ? splitter->dialect->delimiter.len - 1 : 0);
    return (Str){splitter->base + start, bounds[1] - 1 - start};
}

/* Without its line end. */
ALWAYS_INLINE Str csv_record_text(const CsvSplitter *splitter, const CsvRecord *record) {
    const uint32_t *bounds = splitter->bounds + record->first;
    return (Str){splitter->base + bounds[0], bounds[record->field_count] - 1 - bounds[0]};
}

/* The length of the whole records at the start of a padded text. */
size_t csv_whole_records(const CsvDialect *dialect, Str text);
