/* format/csv/survey.h: the first records of a file, as one dialect would read them. */
#pragma once

#include "format/csv/csv.h"

#define SURVEY_RECORDS 256u

typedef struct SurveyCell {
    Str text;      /* without quotes, or spaces around it */
    bool is_typed; /* a number, a date, a time or a truth value */
    bool is_quoted, follows_space;
} SurveyCell;

typedef struct SurveyRow {
    Str text;
    const SurveyCell *cells;
    uint32_t field_count;
    uint32_t filled_count, typed_count;
    uint32_t extent; /* the fields up to the last that is filled */
    bool follows_blank;
} SurveyRow;

typedef struct Survey {
    CsvDialect dialect;
    LIST_OF(SurveyRow) rows; /* those that are not blank */
    uint32_t width;          /* the number of fields that most rows have */
    uint32_t regular_count;  /* of those rows */
    uint32_t malformed_count;
    uint64_t filled_count, typed_count;
} Survey;

/* With the dialect that suits the text best, of those that the options allow. `delimiter` is empty if it is open. */
MUST_USE Status csv_survey(const CsvOptions *options, const OpenContext *context, const TextPiece *head, size_t start,
                           Str delimiter, Survey *out);
