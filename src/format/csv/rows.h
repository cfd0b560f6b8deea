/* format/csv/rows.h: from records to rows of the table, and from their fields to cells. */
#pragma once

#include "format/csv/csv.h"

#define CSV_FOOT_BYTES 1024 /* the most blank text that may follow a row of totals */

typedef enum RecordKind {
    RECORD_ROW,
    RECORD_BLANK,
    RECORD_MALFORMED,
    RECORD_WRONG_WIDTH,
    RECORD_NOT_UTF8,
    RECORD_TOTALS,
} RecordKind;

RecordKind csv_unusual_record_kind(const CsvFile *file, const TextPiece *piece, const CsvSplitter *splitter,
                                   const CsvRecord *record);

ALWAYS_INLINE RecordKind csv_record_kind(const CsvFile *file, const TextPiece *piece, const CsvSplitter *splitter,
                                         const CsvRecord *record) {
    const uint32_t *bounds = splitter->bounds + record->first;
    bool starts_with_text = bounds[1] - bounds[0] > 1 && splitter->base[bounds[0]] != ' ';
    bool is_near_end = piece->is_last && splitter->text.len - splitter->at < CSV_FOOT_BYTES;
    if (LIKELY(record->field_count == file->column_count && !record->is_malformed && piece->is_utf8 &&
               starts_with_text && !is_near_end))
        return RECORD_ROW;
    return csv_unusual_record_kind(file, piece, splitter, record);
}

Str csv_trim(Str text);

bool csv_is_null_text(const CsvOptions *options, Str text);

/* What a field stands for. A copy that is made is padded, as a piece is. */
MUST_USE Status csv_unquote(Arena *arena, const CsvDialect *dialect, Str field, Str *out, bool *is_quoted);

/* A column of the splitter's records, which are all rows, as a VARCHAR vector. Each text may be overread by 16 bytes.
 */
MUST_USE Status csv_cells(Arena *arena, const CsvFile *file, const CsvSplitter *splitter, uint32_t column, Vector *out);
