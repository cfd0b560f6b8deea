#include "format/csv/rows.h"

#include "format/csv/spelling.h"
#include "types/characters.h"
#include "types/scanner.h"

Str csv_trim(Str text) {
    while (text.len && *text.ptr == ' ') text.ptr++, text.len--;
    while (text.len && text.ptr[text.len - 1] == ' ') text.len--;
    return text;
}

static bool is_blank_from(const CsvSplitter *splitter, const CsvRecord *record, uint32_t field) {
    while (field < record->field_count && !csv_trim(csv_field(splitter, record, field)).len) field++;
    return field == record->field_count;
}

static Str without_quotes(const CsvFile *file, Str field) {
    field = csv_trim(field);
    return field.len >= 2 && *field.ptr == file->dialect.quote ? str_slice(field, 1, field.len - 1) : field;
}

/* A spreadsheet's last row, which would count everything twice: a word for "total" and then numbers, which is unlike
 * the rows above in having blanks, or in having a word there. */
static bool is_totals_row(const CsvFile *file, const CsvSplitter *splitter, const CsvRecord *record) {
    const Str labels[] = {STR("Total"), STR("Totals"), STR("Grand Total"), STR("Total:"), STR("Sum")};
    Str label = without_quotes(file, csv_field(splitter, record, 0)), text = csv_record_text(splitter, record);
    bool has_label = false, has_blank = false, has_number = false, is_ambiguous;
    for (size_t i = 0; i < COUNT_OF(labels); i++) has_label |= *label.ptr < 'a' && str_equal_nocase(label, labels[i]);
    const char *rest = text.ptr + text.len, *end = splitter->text.ptr + splitter->text.len;
    if (!has_label || end - rest >= CSV_FOOT_BYTES) return false;
    for (; rest < end; rest++)
        if (!char_is_space(*rest) && *rest != *file->dialect.delimiter.ptr) return false;
    for (uint32_t i = 1; i < MIN(record->field_count, file->column_count); i++) {
        Str cell = without_quotes(file, csv_field(splitter, record, i));
        SpeltNumber number;
        if (cell.len && !csv_read_number(file->options, cell, EITHER_STYLE, &number, &is_ambiguous)) return false;
        has_blank |= !cell.len;
        has_number |= cell.len != 0;
    }
    return has_number && (has_blank || file->starts_typed);
}

RecordKind csv_unusual_record_kind(const CsvFile *file, const TextPiece *piece, const CsvSplitter *splitter,
                                   const CsvRecord *record) {
    const CsvOptions *options = file->options;
    uint32_t found = record->field_count, wanted = file->column_count;
    /* In a file of one column, an empty line is how NULL is written. */
    bool may_be_empty =
        found == wanted && (file->keeps_empty_rows || (wanted == 1 && options->keep_empty_rows != CHOICE_NO));
    if (!may_be_empty && is_blank_from(splitter, record, 0)) return RECORD_BLANK;
    if (!piece->is_utf8 && !str_is_utf8(csv_record_text(splitter, record))) return RECORD_NOT_UTF8;
    if (record->is_malformed && !options->is_lenient) return RECORD_MALFORMED;
    if (piece->is_last && file->refuses_totals && is_totals_row(file, splitter, record)) return RECORD_TOTALS;
    if (found < wanted) return options->null_padding ? RECORD_ROW : RECORD_WRONG_WIDTH;
    return options->is_lenient || is_blank_from(splitter, record, wanted) ? RECORD_ROW : RECORD_WRONG_WIDTH;
}

Status csv_unquote(Arena *arena, const CsvDialect *dialect, Str field, Str *out, bool *is_quoted) {
    char quote = dialect->quote, escape = dialect->escape;
    Str inner = csv_trim(field);
    *is_quoted = quote && inner.len >= 2 && *inner.ptr == quote && inner.ptr[inner.len - 1] == quote;
    *out = *is_quoted ? (Str){inner.ptr + 1, inner.len - 2} : field;
    if (!*is_quoted || !(memchr(out->ptr, quote, out->len) || (escape != quote && memchr(out->ptr, escape, out->len))))
        return STATUS_OK;
    char *copy;
    TRY(ARENA_BYTES(arena, out->len + TEXT_PADDING, &copy));
    size_t len = 0;
    for (const char *at = out->ptr, *end = at + out->len; at < end; at++) {
        if (at + 1 < end && (*at == quote ? at[1] == quote : *at == escape && (at[1] == quote || at[1] == escape)))
            at++;
        copy[len++] = *at;
    }
    memset(copy + len, 0, TEXT_PADDING);
    *out = (Str){copy, len};
    return STATUS_OK;
}

bool csv_is_null_text(const CsvOptions *options, Str text) {
    for (uint32_t i = 0; i < options->null_texts.count; i++)
        if (str_equal(text, options->null_texts.items[i])) return true;
    return !options->null_texts.count && !text.len;
}

static Status read_cell(Arena *arena, const CsvFile *file, const CsvColumn *column, Str *cell, uint8_t *valid) {
    bool is_quoted;
    TRY(csv_unquote(arena, &file->dialect, *cell, cell, &is_quoted));
    if (file->trims && !is_quoted) *cell = csv_trim(*cell);
    /* Quotes keep text from being NULL. A number or a date has no need of that. */
    bool is_text = column->type && column->type->physical == PHYSICAL_STRING;
    bool may_be_null = !column->is_never_null && (!is_quoted || !is_text || file->has_quoted_nulls);
    *valid = !may_be_null || !(csv_is_null_text(file->options, *cell) || (!is_text && !csv_trim(*cell).len));
    return STATUS_OK;
}

/* As a program that quotes everything writes a short value: with no quote or escape inside, and no space first. */
ALWAYS_INLINE bool is_simply_quoted(const CsvDialect *dialect, Str field) {
    typedef char Bytes __attribute__((vector_size(16), aligned(1)));
    static const Bytes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t len = field.len - 2;
    if (len - 1 >= 2 * sizeof(Bytes) || field.ptr[len + 1] != dialect->quote || field.ptr[1] == ' ') return false;
    Bytes found = {0};
    for (size_t at = 0; at < 2 * sizeof(Bytes); at += sizeof(Bytes)) {
        Bytes bytes = *(const Bytes *)(field.ptr + 1 + at);
        found |= (Bytes)(((bytes == dialect->quote) | (bytes == dialect->escape)) & (positions + (char)at < (char)len));
    }
    return !(load_u64(&found) | load_u64((const char *)&found + 8));
}

Status csv_cells(Arena *arena, const CsvFile *file, const CsvSplitter *splitter, uint32_t column, Vector *out) {
    const CsvSplitter split = *splitter;
    const CsvColumn *reading = &file->columns[column];
    TRY(vector_new(arena, type_of(TYPE_VARCHAR), split.record_count, out));
    Str *cells = out->data;
    uint8_t *valid;
    TRY(ARENA_ARRAY(arena, split.record_count, &valid));
    bool is_plain = !file->trims && !file->options->null_texts.count && !reading->is_never_null, all_valid = true;
    char quote = file->dialect.quote;
    for (uint32_t row = 0; row < split.record_count; row++) {
        if (UNLIKELY(column >= split.records[row].field_count)) {
            cells[row] = (Str){split.base, 0};
            valid[row] = all_valid = false;
            continue;
        }
        Str cell = cells[row] = csv_field(&split, &split.records[row], column);
        valid[row] = cell.len != 0;
        if (is_plain && *cell.ptr == quote && quote && is_simply_quoted(&file->dialect, cell))
            cells[row] = (Str){cell.ptr + 1, cell.len - 2};
        else if (!is_plain || *cell.ptr == quote || *cell.ptr == ' ')
            TRY(read_cell(arena, file, reading, &cells[row], &valid[row]));
        all_valid &= valid[row];
    }
    out->valid = all_valid ? NULL : valid;
    return STATUS_OK;
}
