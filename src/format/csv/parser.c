/* format/csv/parser.c: from a piece to batches, a column at a time; and the errors about rows. */
#include "format/csv/convert.h"
#include "format/csv/rows.h"
#include "types/value_text.h"

struct TextParser {
    const ParseContext *context;
    const CsvFile *file;
    CsvSplitter splitter;
    uint32_t rows[BATCH_MAX_ROWS];
    bool is_bad[BATCH_MAX_ROWS];
};

static Status parser_new(const TextFormat *format, const ParseContext *context, TextParser **out) {
    (void)format;
    TRY(ARENA_NEW(context->worker->arena, out));
    (*out)->context = context;
    return csv_splitter_init(context->worker->arena, &(*out)->splitter);
}

static Status parser_begin(TextParser *parser) {
    const TextPiece *piece = &parser->context->piece;
    const CsvFile *file = parser->file = (const CsvFile *)parser->context->file;
    csv_splitter_start(&parser->splitter, &file->dialect, piece->text, piece->is_first ? file->data_offset : 0);
    return STATUS_OK;
}

static Status describe_fault(const TextParser *parser, const CsvRecord *record, RecordKind kind) {
    Error *error = parser->context->worker->error;
    uint32_t found = record->field_count, wanted = parser->file->column_count;
    if (kind == RECORD_NOT_UTF8) {
        error_hint(
            error,
            "Give the file's encoding, as in encoding = 'latin-1', or skip such rows with ignore_errors = true.");
        return error_set(error, STATUS_CORRUPT, "the row is not valid UTF-8");
    }
    if (kind == RECORD_MALFORMED) {
        error_hint(error, "Pass escape = '\\' if backslashes escape quotes, quote = '' if quotes are plain text, or "
                          "ignore_errors = true to skip such rows.");
        return error_set(error, STATUS_CORRUPT, "a quoted field is not closed, or has text after its closing quote");
    }
    if (kind == RECORD_TOTALS) {
        error_hint(error, "Pass ignore_errors = true to leave it out, or strict_mode = false to read it as a row.");
        return error_set(error, STATUS_CORRUPT, "the last row looks like a row of totals");
    }
    error_hint(error, "Pass %s, or ignore_errors = true to skip such rows.",
               found < wanted ? "null_padding = true to fill short rows with NULL"
                              : "strict_mode = false to drop extra fields");
    return error_set(error, STATUS_CORRUPT, "the row has %u field%s instead of %u", found, found == 1 ? "" : "s",
                     wanted);
}

/* Leave the splitter with only those of its records that are rows. */
static Status keep_rows(TextParser *parser) {
    const CsvSplitter splitter = parser->splitter;
    const TextPiece piece = parser->context->piece;
    uint32_t count = 0;
    for (const CsvRecord *record = splitter.records; record < splitter.records + splitter.record_count; record++) {
        RecordKind kind = csv_record_kind(parser->file, &piece, &splitter, record);
        if (LIKELY(kind == RECORD_ROW))
            splitter.records[count++] = *record;
        else if (kind != RECORD_BLANK)
            TRY(text_reject(parser->context, csv_record_text(&splitter, record), describe_fault(parser, record, kind)));
    }
    parser->splitter.record_count = count;
    return STATUS_OK;
}

static Status describe_misfit(const TextParser *parser, Arena *scratch, uint32_t column, Str cell, bool is_doubtful) {
    Error *error = parser->context->worker->error;
    const CsvColumn *reading = &parser->file->columns[column];
    const char *type = type_name(scratch, reading->type);
    Value value = value_varchar(cell);
    const char *text = value_describe(scratch, &value);
    Str name = parser->file->fields[column].name;
    if (is_doubtful) {
        error_hint(error, "Pass %s, or sample_size = -1.",
                   type_is_numeric(reading->type) ? "decimal_separator" : "dateformat");
        return error_set(error, STATUS_MISFIT, "%s has two meanings in column \"%.*s\"", text, STR_ARG(name));
    }
    if (!reading->is_given) {
        error_hint(error,
                   "Pass sample_size = -1 to guess from every row, or give the column's type with types = {...}.");
        return error_set(error, STATUS_MISFIT, "%s does not fit %s, the type guessed for column \"%.*s\"", text, type,
                         STR_ARG(name));
    }
    error_hint(error, "Pass nullstr if it stands for NULL, or ignore_errors = true to skip such rows.");
    return error_set(error, STATUS_VALUE, "%s does not fit %s, the type of column \"%.*s\"", text, type, STR_ARG(name));
}

static Status read_column(TextParser *parser, Arena *scratch, uint32_t column, uint32_t *bad_count, Vector *out) {
    const ParseContext *context = parser->context;
    const CsvSplitter *splitter = &parser->splitter;
    CsvConversion conversion = {parser->file->options,          context->format->options.zone,
                                &parser->file->columns[column], scratch,
                                context->worker->error,         .failures = parser->rows};
    Vector cells;
    TRY(csv_cells(scratch, parser->file, splitter, column, &cells));
    TRY(csv_convert(&conversion, &cells, out));
    for (uint32_t i = 0; i < conversion.failure_count; i++) {
        uint32_t row = conversion.failures[i];
        Str cell = ((const Str *)cells.data)[row];
        bool is_doubtful = cell.ptr == conversion.doubtful_cell;
        if (parser->is_bad[row] && conversion.column->is_given && !is_doubtful) continue;
        ArenaMark mark = arena_mark(scratch);
        Status status = describe_misfit(parser, scratch, column, cell, is_doubtful);
        arena_rewind(scratch, mark);
        TRY(text_reject(context, csv_record_text(splitter, &splitter->records[row]), status));
        parser->is_bad[row] = true;
        ++*bad_count;
    }
    return STATUS_OK;
}

static Status drop_bad_rows(TextParser *parser, Arena *scratch, Batch *batch) {
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++)
        if (!parser->is_bad[row]) parser->rows[count++] = row;
    memset(parser->is_bad, 0, batch->row_count);
    batch->row_count = count;
    for (uint32_t i = 0; i < parser->context->request->column_count; i++)
        if (parser->context->origins[i].kind == ORIGIN_STORED)
            TRY(vector_take(scratch, &batch->columns[i], parser->rows, count, &batch->columns[i]));
    return STATUS_OK;
}

static Status parser_next(TextParser *parser, Arena *scratch, Batch *out) {
    const ParseContext *context = parser->context;
    uint32_t bad_count = 0;
    TRY(csv_split(&parser->splitter, context->worker->error, context->worker->batch_rows));
    TRY(keep_rows(parser));
    out->row_count = parser->splitter.record_count;
    for (uint32_t i = 0; i < context->request->column_count; i++)
        if (context->origins[i].kind == ORIGIN_STORED)
            TRY(read_column(parser, scratch, context->origins[i].index, &bad_count, &out->columns[i]));
    return bad_count ? drop_bad_rows(parser, scratch, out) : STATUS_OK;
}

static size_t cut(const TextFile *base, Str text, bool is_first) {
    const CsvFile *file = (const CsvFile *)base;
    size_t start = is_first ? file->data_offset : 0;
    if (text.len <= start) return 0;
    size_t length = csv_whole_records(&file->dialect, (Str){text.ptr + start, text.len - start});
    return length ? start + length : 0;
}

const TextOps csv_ops = {
    .extensions = ".csv .tsv .tab",
    .falls_back_on_1252 = true,
    .open = csv_open,
    .cut = cut,
    .guess_begin = csv_guess_begin,
    .guess_observe = csv_guess_observe,
    .guess_end = csv_guess_end,
    .parser_new = parser_new,
    .parser_begin = parser_begin,
    .parser_next = parser_next,
};
