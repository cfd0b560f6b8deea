/* format/csv/layout.c: opening a file: where its table starts, whether it has a header, and its columns' names. */
#include "base/limits.h"
#include "format/csv/rows.h"
#include "format/csv/survey.h"
#include "format/field_names.h"
#include "types/characters.h"
#include "types/scanner.h"

#include <utf8proc.h>

#define WANTED_ROWS 8 /* to judge by, unless they take more than: */
#define PATIENT_BYTES ((size_t)4 << 20)
#define MAX_TITLE_ROWS 32u
#define JUDGED_ROWS 24u /* below a header */

/* Where the line after the one at `at` starts. */
static size_t next_line(Str text, size_t at) {
    while (at < text.len && text.ptr[at] != '\n' && text.ptr[at] != '\r') at++;
    if (at + 1 < text.len && text.ptr[at] == '\r' && text.ptr[at + 1] == '\n') at++;
    return MIN(at + 1, text.len);
}

/* Excel's "sep=;", alone on the first line. */
static bool has_separator_line(Str text, Str *delimiter) {
    Scanner s = scanner_of(text);
    bool is_quoted = scanner_take(&s, '"');
    if (!scanner_take_text(&s, STR("sep=")) || scanner_done(&s)) return false;
    Str found = {s.at++, 1};
    if (char_is_letter(*found.ptr) || char_is_digit(*found.ptr) || strchr("\r\n\"", *found.ptr)) return false;
    if (is_quoted && !scanner_take(&s, '"')) return false;
    while (scanner_take(&s, *found.ptr)) continue;
    if (!scanner_done(&s) && *s.at != '\n' && *s.at != '\r') return false;
    if (!delimiter->len) *delimiter = found;
    return true;
}

static Str cell_text(const SurveyRow *row, uint32_t column) {
    return column < row->field_count ? row->cells[column].text : (Str){0};
}

/* Whether most of a column's cells below row `index` are typed. */
static bool is_typed_below(const Survey *survey, uint32_t index, uint32_t column) {
    uint32_t filled = 0, typed = 0;
    for (uint32_t i = index + 1; i < MIN(survey->rows.count, index + 1 + JUDGED_ROWS); i++) {
        if (!cell_text(&survey->rows.items[i], column).len) continue;
        filled++;
        typed += survey->rows.items[i].cells[column].is_typed;
    }
    return typed * 2 > filled;
}

/* The columns in which a row has a word above typed cells, and those in which it has a typed cell too. */
typedef struct Contrast {
    uint32_t words, values;
} Contrast;

static Contrast contrast_of(const CsvOptions *options, const Survey *survey, uint32_t index) {
    const SurveyRow *row = &survey->rows.items[index];
    Contrast contrast = {0};
    for (uint32_t column = 0; column < row->extent; column++)
        if (row->cells[column].text.len && !csv_is_null_text(options, row->cells[column].text) &&
            is_typed_below(survey, index, column))
            ++*(row->cells[column].is_typed ? &contrast.values : &contrast.words);
    return contrast;
}

static uint32_t table_extent(const Survey *survey, uint32_t from) {
    uint32_t extent = 0;
    for (uint32_t i = from; i < survey->rows.count; i++)
        if (survey->rows.items[i].field_count == survey->width) extent = MAX(extent, survey->rows.items[i].extent);
    return extent;
}

/* The table starts at the first row that spans it, if the rows above are unlike data and it is like a header. */
static uint32_t count_titles(const CsvOptions *options, const Survey *survey) {
    uint32_t extent = table_extent(survey, 0), count = 0, most_filled = 0, most_fields = 0, typed = 0;
    for (;; count++) {
        if (count == MIN(survey->rows.count, MAX_TITLE_ROWS)) return 0;
        const SurveyRow *row = &survey->rows.items[count];
        bool is_remark = row->field_count != survey->width ||
                         (row->field_count == 1 && memmem(row->text.ptr, row->text.len, ": ", 2));
        if (*row->text.ptr == '#' && is_remark) continue;
        if (row->extent >= extent && row->filled_count * 2 >= extent) break;
        most_filled = MAX(most_filled, row->filled_count);
        most_fields = MAX(most_fields, row->field_count);
        typed += row->typed_count;
    }
    const SurveyRow *start = &survey->rows.items[count];
    if (most_fields <= 1 && !typed && !options->null_padding) return count;
    if (start->follows_blank && most_filled * 2 <= extent + 1 && (!typed || !start->typed_count)) return count;
    if (start->typed_count) return 0;
    bool is_sparse = most_fields < extent || most_filled * 2 <= extent || most_filled + 2 <= extent;
    return (is_sparse && contrast_of(options, survey, count).words) || (most_filled == 1 && !typed && extent > 2)
               ? count
               : 0;
}

/* Such as 2024, 2025, 2026, after the name of what they are about. */
static bool has_years(const SurveyRow *row) {
    int64_t previous = 0, year;
    for (uint32_t column = 0; column < row->extent; column++) {
        if (!row->cells[column].is_typed) continue;
        Scanner s = scanner_of(row->cells[column].text);
        if (!scanner_take_digits(&s, 4, &year) || !scanner_done(&s) || year < 1900 || year > 2100) return false;
        if (previous && year != previous + 1) return false;
        previous = year;
    }
    return row->typed_count >= 2 && !row->cells[0].is_typed;
}

static bool has_given_name(const CsvOptions *options, const SurveyRow *row) {
    for (uint32_t i = 0; i < options->columns.count; i++)
        if (str_equal_nocase(cell_text(row, i), options->columns.items[i].name)) return true;
    return false;
}

static bool has_header(const CsvOptions *options, const Survey *survey, uint32_t index) {
    if (options->header || options->no_detection) return options->header == CHOICE_YES;
    const SurveyRow *row = &survey->rows.items[index];
    Contrast contrast = contrast_of(options, survey, index);
    if (options->columns.count) return has_given_name(options, row) || (contrast.words && !contrast.values);
    return contrast.words || !row->typed_count || has_years(row);
}

/* Not a word for a missing value, nor an odd value. */
static bool may_be_unit(Str text) {
    const Str gaps[] = {STR("na"),  STR("n/a"), STR("null"), STR("none"),
                        STR("nan"), STR("\\N"), STR("?"),    STR("unknown")};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (str_equal_nocase(text, gaps[i])) return false;
    return text.len && !char_is_digit(*text.ptr);
}

/* Words above numbers, such as kg, which do not come again; and nothing above the columns of text. */
static bool has_units_row(const CsvOptions *options, const Survey *survey, uint32_t index) {
    bool has_types = options->columns.count || options->types.count || options->all_varchar;
    if (options->header || has_types || index + 2 >= survey->rows.count) return false;
    const SurveyRow *row = &survey->rows.items[index];
    uint32_t column = 0;
    while (column < row->extent && !may_be_unit(row->cells[column].text)) column++;
    if (column == row->extent) return false;
    for (uint32_t i = index + 1; i < MIN(survey->rows.count, index + 1 + JUDGED_ROWS); i++)
        for (column = 0; column < MIN(row->extent, survey->rows.items[i].extent); column++)
            if (row->cells[column].text.len &&
                str_equal(row->cells[column].text, cell_text(&survey->rows.items[i], column)))
                return false;
    return !row->typed_count && row->field_count > 1 && contrast_of(options, survey, index).words == row->filled_count;
}

/* As in "a, b, c": every unquoted field but the first starts with a space. */
static bool has_spaced_fields(const Survey *survey, uint32_t index) {
    bool has_any = false;
    for (const SurveyRow *row = survey->rows.items + index; row < survey->rows.items + survey->rows.count; row++)
        for (uint32_t column = 1; column < row->extent; column++) {
            const SurveyCell *cell = &row->cells[column];
            if (!cell->follows_space && !cell->is_quoted && cell->text.len) return false;
            has_any |= cell->follows_space;
        }
    return has_any;
}

/* A program that quotes names, numbers and all has no other way to write NULL than "". */
static bool quotes_everything(const Survey *survey, uint32_t index) {
    for (const SurveyRow *row = survey->rows.items + index; row < survey->rows.items + survey->rows.count; row++)
        for (uint32_t column = 0; column < row->field_count; column++)
            if (!row->cells[column].is_quoted) return false;
    return survey->typed_count;
}

static bool choose(Choice choice, bool guess) { return choice == CHOICE_GUESS ? guess : choice == CHOICE_YES; }

static uint32_t count_columns(const CsvOptions *options, const Survey *survey, uint32_t index, bool is_header) {
    if (options->columns.count) return options->columns.count;
    const SurveyRow *first = &survey->rows.items[index];
    uint32_t count = first->field_count, extent = 1;
    for (const SurveyRow *row = first; row < survey->rows.items + survey->rows.count; row++) {
        extent = MAX(extent, row->extent);
        if (options->null_padding) count = MAX(count, row->field_count);
    }
    /* A column with no name and no cells comes from delimiters at the ends of lines. */
    return is_header ? MIN(count, MAX(extent, options->names.count)) : count;
}

/* Lower-case ASCII letters, digits and underscores, of which the first is no digit. */
static Status normalize_name(Arena *arena, Str name, Str *out) {
    Text text = {.arena = arena};
    for (size_t at = 0; at < name.len; at += character_at(name, at).len) {
        utf8proc_int32_t code, parts[4] = {0};
        utf8proc_iterate((const uint8_t *)name.ptr + at, (utf8proc_ssize_t)(name.len - at), &code);
        utf8proc_decompose_char(code, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE, NULL);
        char c = ascii_lower((char)(parts[0] < 0x80 ? parts[0] : 0));
        bool is_gap = char_is_space(c) && text.len && text.ptr[text.len - 1] != '_';
        if (is_gap || (char_is_digit(c) && !text.len)) text_add_char(&text, '_');
        if (char_is_letter(c) || char_is_digit(c) || c == '_') text_add_char(&text, c);
    }
    return text_finish(&text, out);
}

static Status name_columns(const OpenContext *context, const SurveyRow *header, CsvFile *file) {
    const CsvOptions *options = file->options;
    uint32_t count = file->column_count;
    int digits = 1;
    if (count > LIMIT_COLUMNS)
        return error_set(context->error, STATUS_LIMIT, "the file exceeds the limit of %u columns", LIMIT_COLUMNS);
    if (count && options->names.count > count)
        return error_set(context->error, STATUS_BIND, "names has %u entries, but the file has %u columns",
                         options->names.count, count);
    for (uint32_t rest = count ? (count - 1) / 10 : 0; rest; rest /= 10) digits++;
    TRY(ARENA_ZEROS(context->arena, count, &file->fields));
    for (uint32_t i = 0; i < count; i++) {
        Str name = header ? cell_text(header, i) : (Str){0};
        if (options->columns.count) name = options->columns.items[i].name;
        if (i < options->names.count) name = options->names.items[i];
        if (!str_is_utf8(name)) {
            error_hint(context->error, "Give the file's encoding, as in encoding = 'latin-1'.");
            return error_set(context->error, STATUS_CORRUPT, "the header is not valid UTF-8");
        }
        if (options->normalize_names) TRY(normalize_name(context->scratch, name, &name));
        Text text = {.arena = context->arena};
        text_add(&text, name);
        if (!name.len) text_printf(&text, "column%0*u", digits, i);
        TRY(text_finish(&text, &file->fields[i].name));
    }
    return fields_make_distinct(context->arena, context->scratch, file->fields, count);
}

static char find_line_end(Str text, const Survey *survey) {
    for (uint32_t i = 0; i < survey->rows.count; i++) {
        const char *end = survey->rows.items[i].text.ptr + survey->rows.items[i].text.len;
        if (*end == '\n' || (*end == '\r' && end[1] == '\n')) return '\n';
    }
    return text.len && memchr(text.ptr, '\r', text.len) && survey->rows.count ? '\r' : '\n';
}

static Status place_table(const OpenContext *context, const TextPiece *head, const Survey *survey, CsvFile *file) {
    const CsvOptions *options = file->options;
    if (!survey->rows.count) {
        file->column_count = options->columns.count ? options->columns.count : options->names.count;
        return name_columns(context, NULL, file);
    }
    bool finds_titles = !options->has_skip && !options->no_detection;
    uint32_t index = finds_titles ? count_titles(options, survey) : 0;
    /* Where the user has described the rows, one that differs is a bad row unless a header follows it. */
    if ((options->header || options->columns.count) && !has_header(options, survey, index)) index = 0;
    const SurveyRow *first = &survey->rows.items[index];
    bool is_header = has_header(options, survey, index);
    size_t start = (size_t)(first->text.ptr - head->text.ptr);
    if (is_header || index) file->data_offset = is_header ? next_line(head->text, start + first->text.len) : start;
    if (is_header && has_units_row(options, survey, index + 1)) {
        unsigned long long line = text_line_of(&file->base, head, first[1].text.ptr);
        error_hint(context->error,
                   "Pass skip = %llu and names = [...] to leave it out, or header = true to read it as a row.", line);
        return error_set(context->error, STATUS_VALUE, "line %llu looks like units, or a second row of names", line);
    }
    file->trims = choose(options->trim, !options->no_detection && has_spaced_fields(survey, index));
    file->has_quoted_nulls = choose(options->allow_quoted_nulls, is_header && quotes_everything(survey, index));
    file->starts_typed = is_typed_below(survey, index, 0);
    file->column_count = count_columns(options, survey, index, is_header);
    return name_columns(context, is_header ? first : NULL, file);
}

Status csv_open(const TextFormat *format, const OpenContext *context, const TextPiece *head, TextFile **out) {
    const CsvOptions *options = csv_options(format);
    Str delimiter = options->dialect.delimiter;
    CsvFile *file;
    Survey survey;
    TRY(ARENA_NEW(context->arena, &file));
    size_t start = has_separator_line(head->text, &delimiter) && !options->skip_lines ? next_line(head->text, 0) : 0;
    for (uint64_t line = 0; line < options->skip_lines && start < head->text.len; line++)
        start = next_line(head->text, start);
    TRY(csv_survey(options, context, head, start, delimiter, &survey));
    if (!head->is_last && survey.rows.count < (head->text.len < PATIENT_BYTES ? WANTED_ROWS : 1)) return STATUS_MISFIT;
    TRY(csv_check_dialect(context->error, &survey.dialect));
    bool is_exact =
        options->columns.count || options->types.count || options->null_texts.count || options->no_detection;
    *file = (CsvFile){.base.line_end = find_line_end(head->text, &survey),
                      .options = options,
                      .dialect = survey.dialect,
                      .data_offset = start,
                      .keeps_empty_rows = choose(options->keep_empty_rows, is_exact),
                      .refuses_totals = !is_exact && !options->is_lenient};
    TRY(str_copy(context->arena, survey.dialect.delimiter, &file->dialect.delimiter));
    *out = &file->base;
    return place_table(context, head, &survey, file);
}
