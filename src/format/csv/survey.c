/* format/csv/survey.c: guessing a dialect, by reading the first records in each and comparing the results. */
#include "format/csv/survey.h"

#include "base/limits.h"
#include "format/csv/rows.h"
#include "format/csv/spelling.h"
#include "types/characters.h"

#define TYPED_ROWS 64u /* only the cells of this many are looked at */

typedef struct Surveyor {
    const CsvOptions *options;
    Arena *arena;
    Error *error;
    const TextPiece *head;
    Str text;
    CsvSplitter splitter;
} Surveyor;

static bool is_typed(const CsvOptions *options, Str text) {
    SpeltNumber number;
    SpeltMoment moment;
    int64_t nanos;
    bool is_ambiguous, is_short;
    if (csv_read_truth(text, &is_short)) return !is_short;
    if (csv_read_number(options, text, EITHER_STYLE, &number, &is_ambiguous))
        return number.whole_digits || number.scale;
    return csv_read_moment(options, text, EITHER_STYLE, &moment, &is_ambiguous) || csv_read_time(text, &nanos);
}

static Status describe_row(const Surveyor *surveyor, const CsvRecord *record, bool wants_types, SurveyRow *row) {
    const CsvSplitter *splitter = &surveyor->splitter;
    SurveyCell *cells;
    row->text = csv_record_text(splitter, record);
    row->field_count = MIN(record->field_count, LIMIT_COLUMNS + 1);
    TRY(ARENA_ZEROS(surveyor->arena, row->field_count, &cells));
    row->cells = cells;
    for (uint32_t i = 0; i < row->field_count; i++) {
        Str field = csv_field(splitter, record, i);
        TRY(csv_unquote(surveyor->arena, splitter->dialect, field, &cells[i].text, &cells[i].is_quoted));
        cells[i].text = csv_trim(cells[i].text);
        cells[i].follows_space = field.len && *field.ptr == ' ';
        if (!cells[i].text.len) continue;
        cells[i].is_typed = wants_types && is_typed(surveyor->options, cells[i].text);
        row->typed_count += cells[i].is_typed;
        row->filled_count++;
        row->extent = i + 1;
    }
    return STATUS_OK;
}

/* A tie goes to the greater width, since titles are narrow. */
static void find_width(Survey *survey) {
    for (uint32_t i = 0; i < survey->rows.count; i++) {
        uint32_t width = survey->rows.items[i].field_count, count = 0;
        if (width == survey->width) continue;
        for (uint32_t j = 0; j < survey->rows.count; j++) count += survey->rows.items[j].field_count == width;
        if (count < survey->regular_count || (count == survey->regular_count && width < survey->width)) continue;
        survey->width = width;
        survey->regular_count = count;
    }
}

static Status survey_dialect(Surveyor *surveyor, CsvDialect dialect, Survey *out) {
    CsvSplitter *splitter = &surveyor->splitter;
    Str text = surveyor->text;
    bool follows_blank = false;
    *out = (Survey){.dialect = dialect};
    if (!surveyor->head->is_last) text.len = csv_whole_records(&dialect, text);
    csv_splitter_start(splitter, &out->dialect, text, 0);
    while (out->rows.count < SURVEY_RECORDS && splitter->at < text.len) {
        TRY(csv_split(splitter, surveyor->error, SURVEY_RECORDS - out->rows.count));
        for (uint32_t i = 0; i < splitter->record_count; i++) {
            SurveyRow row = {.follows_blank = follows_blank};
            bool wants_types = out->rows.count < TYPED_ROWS;
            TRY(describe_row(surveyor, &splitter->records[i], wants_types, &row));
            follows_blank = !csv_trim(row.text).len || (!row.filled_count && row.field_count > 1);
            if (follows_blank) continue;
            out->malformed_count += splitter->records[i].is_malformed;
            out->filled_count += wants_types ? row.filled_count : 0;
            out->typed_count += row.typed_count;
            TRY(LIST_PUSH(surveyor->arena, &out->rows, row));
        }
    }
    find_width(out);
    return STATUS_OK;
}

static bool text_has(const Surveyor *surveyor, char c) {
    return surveyor->text.len && memchr(surveyor->text.ptr, c, surveyor->text.len);
}

/* Double quotes that double themselves are given up only for a way of quoting that has no fault. */
static Status survey_delimiter(Surveyor *surveyor, Str delimiter, Survey *out) {
    const CsvOptions *options = surveyor->options;
    CsvDialect dialect = {delimiter, options->has_quote ? options->dialect.quote : '"',
                          .comment = options->dialect.comment};
    dialect.escape = dialect.quote && options->dialect.escape ? options->dialect.escape : dialect.quote;
    TRY(survey_dialect(surveyor, dialect, out));
    if (options->no_detection || options->has_escape) return STATUS_OK;
    Survey other;
    if (out->malformed_count && text_has(surveyor, '\\')) {
        TRY(survey_dialect(surveyor, (CsvDialect){delimiter, dialect.quote, '\\', dialect.comment}, &other));
        if (!other.malformed_count) *out = other;
    }
    if (options->has_quote) return STATUS_OK;
    if (out->malformed_count && str_equal(delimiter, STR("\t"))) { /* such files often know nothing of quotes */
        TRY(survey_dialect(surveyor, (CsvDialect){delimiter, .comment = dialect.comment}, &other));
        if (other.regular_count == other.rows.count) *out = other;
    } else if (!text_has(surveyor, '"') && text_has(surveyor, '\'') && dialect.comment != '\'') {
        TRY(survey_dialect(surveyor, (CsvDialect){delimiter, '\'', '\'', dialect.comment}, &other));
        bool is_tidier = other.rows.count == out->rows.count &&
                         (other.regular_count > out->regular_count || *surveyor->text.ptr == '\'');
        if (!other.malformed_count && is_tidier) *out = other;
    }
    return STATUS_OK;
}

/* The share of rows that bear the delimiter out. A first row that it splits counts for a little, so that a ragged file
 * is reported as one, and not read as a single column. */
static double regularity(const Survey *survey) {
    if (!survey->rows.count) return 0;
    double good = survey->regular_count - MIN(survey->malformed_count, survey->regular_count);
    if (survey->width > 1 && good) return good / survey->rows.count;
    return survey->rows.items[0].field_count > 1 ? 0.5 / survey->rows.count : 0;
}

static bool is_better(const Survey *a, const Survey *b) {
    if (regularity(a) != regularity(b) || !regularity(a)) return regularity(a) > regularity(b);
    uint64_t a_typed = a->typed_count * b->filled_count, b_typed = b->typed_count * a->filled_count;
    return a_typed != b_typed ? a_typed > b_typed : a->width > b->width;
}

/* Whether the commas below a lone name belong to the values, as in a column of 12,5 or of Smith, Jo. `split` has taken
 * them for delimiters, and `whole` has not. */
static bool is_one_column(const Survey *split, const Survey *whole) {
    if (whole->regular_count < whole->rows.count || whole->width > 1 || whole->rows.items[0].typed_count ||
        whole->rows.count < 2 || whole->rows.items[1].follows_blank)
        return false;
    const SurveyRow *second = &split->rows.items[1];
    bool is_prose = !split->typed_count && second->field_count == 2 && second->cells[1].follows_space;
    return split->width == 1 || is_prose || whole->typed_count + 1 == whole->filled_count;
}

static bool is_named_tsv(Str path) {
    for (size_t i = 0; i + 4 <= path.len; i++)
        if (str_equal_nocase(str_slice(path, i, i + 4), STR(".tsv")) && !memchr(path.ptr + i, '/', path.len - i))
            return true;
    return false;
}

Status csv_survey(const CsvOptions *options, const OpenContext *context, const TextPiece *head, size_t start,
                  Str delimiter, Survey *out) {
    Surveyor surveyor = {options, context->scratch, context->error, head, str_slice(head->text, start, head->text.len),
                         {0}};
    TRY(csv_splitter_init(context->scratch, &surveyor.splitter));
    if (delimiter.len) return survey_delimiter(&surveyor, delimiter, out);
    bool is_tsv = is_named_tsv(head->path);
    const Str delimiters[] = {is_tsv ? STR("\t") : STR(","), is_tsv ? STR(",") : STR("\t"), STR(";"), STR("|")};
    TRY(survey_delimiter(&surveyor, delimiters[0], out));
    if (options->no_detection || (is_tsv && out->width > 1)) return STATUS_OK;
    Survey other;
    for (size_t i = 1; i < COUNT_OF(delimiters); i++) {
        if (!text_has(&surveyor, *delimiters[i].ptr)) continue;
        TRY(survey_delimiter(&surveyor, delimiters[i], &other));
        /* What splits the rows but not their header belongs to the values, unless a blank line sets a title apart. */
        bool is_in_values = other.rows.count > 1 && other.rows.items[0].field_count == 1 &&
                            !other.rows.items[1].follows_blank && out->regular_count == out->rows.count &&
                            (out->width > 1 || !other.typed_count || other.rows.items[1].typed_count);
        if (!is_in_values && is_better(&other, out)) *out = other;
    }
    if (out->rows.count < 2 || out->rows.items[0].field_count > 1 || out->regular_count == out->rows.count)
        return STATUS_OK;
    TRY(survey_delimiter(&surveyor, STR(";"), &other));
    if (other.rows.count && is_one_column(out, &other)) *out = other;
    return STATUS_OK;
}
