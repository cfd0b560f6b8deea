/* format/json/parser.c: a document is read once, in the hope that it is sound and fits. Only if that fails is it gone
 * over again, to tell bad JSON from a value of another type. */
#include "format/json/parser.h"

#include "format/json/reader.h"
#include "format/json/records.h"

#define BATCH_MAX_CELLS (1u << 20) /* so that very wide rows come in short batches */
#define SHOWN_BYTES 60

struct TextParser {
    const ParseContext *context;
    const JsonTable *table; /* all the files have the same; NULL until the first piece */
    Reading reading;
    Records records;
    Reader row;
    Reader *document; /* the row's reader, or that of its only field */
    uint32_t batch_rows;
};

Status json_rows_new(const TextFormat *format, const ParseContext *context, TextParser **out) {
    TRY(ARENA_NEW(context->worker->arena, out));
    (*out)->context = context;
    (*out)->reading.format = (const JsonFormat *)format;
    return STATUS_OK;
}

static uint64_t count_cells(const Reader *reader) {
    uint64_t count = reader->kind != READER_SKIP;
    for (uint32_t i = 0; reader->kind != READER_SKIP && i < reader->type->field_count; i++)
        count += count_cells(&reader->children[i]);
    return count;
}

static Status make_readers(TextParser *parser, const JsonTable *table) {
    const ParseContext *context = parser->context;
    Arena *arena = context->worker->arena;
    AccessPath *path;
    TRY(ARENA_NEW(arena, &path));
    TRY(ARENA_ZEROS(arena, table->row.type->field_count, &path->children));
    for (uint32_t i = 0; i < context->request->column_count; i++) {
        if (context->origins[i].kind != ORIGIN_STORED) continue;
        AccessPath *column = &path->children[context->origins[i].index];
        *column = context->request->columns[i].path;
        column->used = true;
    }
    TRY(json_reader_init(arena, &table->row, path, table->is_guessed, NULL, &parser->row));
    parser->row.takes_missing_keys = true;
    parser->row.takes_new_keys = !table->is_guessed || !context->wants_new_columns;
    parser->document = table->has_records ? &parser->row : parser->row.children;
    uint64_t cell_count = count_cells(&parser->row) + 1;
    parser->batch_rows = (uint32_t)MIN(context->worker->batch_rows, BATCH_MAX_CELLS / cell_count + 1);
    parser->reading.is_guessed = table->is_guessed;
    parser->table = table;
    return STATUS_OK;
}

Status json_rows_begin(TextParser *parser) {
    const JsonFile *file = (const JsonFile *)parser->context->file;
    if (!parser->table) TRY(make_readers(parser, file->table));
    parser->reading.json.lexer = json_lexer(NULL);
    records_begin(&parser->records, &parser->reading.json.lexer, file, &parser->context->piece);
    return STATUS_OK;
}

/* Values that do not fit */

/* As in items[].sku. */
static void write_place(const Reader *reader, Text *text) {
    if (reader->parent->parent) write_place(reader->parent, text);
    if (reader->parent->kind != READER_STRUCT) {
        text_add_c(text, "[]");
        return;
    }
    if (reader->parent->parent) text_add_char(text, '.');
    text_add(text, reader->shape->key);
}

/* The start of the value's text, on one line. */
static void write_value(JsonLexer *lexer, const char *start, Text *text) {
    const char *end = json_skip_value(lexer, start, 0), *at = start;
    for (; at < end && (at - start < SHOWN_BYTES || (*at & 0xC0) == 0x80); at++)
        if (!char_is_space(*at) || at[-1] > ' ') text_add_char(text, char_is_space(*at) ? ' ' : *at);
    if (at < end) text_add_c(text, "...");
}

/* Sets `*is_misfit` if a wider guess would take it. */
static void describe_unfit(TextParser *parser, const char *at, Text *text, bool *is_misfit) {
    const Reader *reader = parser->reading.unfit;
    const JsonFormat *format = parser->reading.format;
    JsonLexer *lexer = &parser->reading.json.lexer;
    Str key;
    *is_misfit = parser->table->is_guessed;
    if (reader == &parser->row && *parser->records.start != '{') {
        text_add_c(text, "the document is not an object");
        *is_misfit &= format->records == RECORDS_DETECT && !format->base.options.ignore_errors;
        return;
    }
    bool is_key = *at == '"' && json_key(lexer, at, &key) && reader->kind == READER_STRUCT;
    text_add_c(text, is_key ? "the key " : "the value ");
    write_value(lexer, at, text);
    if (reader == &parser->row) {
        text_add_c(text, " was not in the sample");
        return;
    }
    text_add_c(text, " of \"");
    write_place(reader, text);
    if (reader->shape->is_unseen) {
        text_add_c(text, "\" comes after a sample in which that was always null");
        return;
    }
    text_add_c(text, *is_misfit ? "\" does not fit the guessed type " : "\" does not fit the type ");
    type_write(reader->type, text);
}

static Status reject_unfit(TextParser *parser, const char *at) {
    Error *error = parser->context->worker->error;
    Text text = {.arena = parser->reading.arena};
    Str message;
    bool is_misfit;
    describe_unfit(parser, at, &text, &is_misfit);
    TRY(text_finish(&text, &message));
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] < ' ') text.ptr[i] = ' ';
    error_hint(error, "%s",
               is_misfit
                   ? "Pass sample_size = -1 to guess from all the rows, or give the types with the columns option."
                   : "Pass ignore_errors = true to skip such rows.");
    Status status = error_set(error, is_misfit ? STATUS_MISFIT : STATUS_VALUE, "%.1000s", message.ptr);
    return text_reject(parser->context, records_excerpt(&parser->records, at), status);
}

static NO_INLINE Status reject_document(TextParser *parser) {
    const JsonLexer *lexer = &parser->reading.json.lexer;
    const char *at = lexer->problem_at;
    if (lexer->status == STATUS_MISFIT && records_check(&parser->records)) return reject_unfit(parser, at);
    return records_reject(&parser->records, parser->context);
}

/* Rows */

static const char *read_document(TextParser *parser, const char *start, uint32_t row) {
    JsonLexer *lexer = &parser->reading.json.lexer;
    if (UNLIKELY(parser->table->awaits_records)) {
        bool is_object = *start == '{', fits = *start == 'n' || parser->reading.format->records != RECORDS_YES;
        const char *at = is_object ? json_first_item(lexer, start, '}', &fits) : start;
        parser->reading.unfit = &parser->row;
        if (!fits) return json_fail_with(lexer, at, STATUS_MISFIT);
    }
    return json_reader_read(&parser->reading, parser->document, start, row, 0);
}

static Status finish_batch(const TextParser *parser, Arena *scratch, Batch *out) {
    const Origin *origins = parser->context->origins;
    for (uint32_t i = 0; i < out->column_count; i++)
        if (origins[i].kind == ORIGIN_STORED)
            TRY(json_reader_finish(&parser->row.children[origins[i].index], scratch, out->row_count, &out->columns[i]));
    return STATUS_OK;
}

Status json_rows_next(TextParser *parser, Arena *scratch, Batch *out) {
    Records *records = &parser->records;
    const char *start = records_next(records);
    if (!start) return STATUS_DONE;
    parser->reading.arena = scratch;
    parser->reading.json = json_parser(scratch);
    parser->reading.json.takes_repeated_keys = true;
    records_prepare(records);
    TRY(json_reader_begin(&parser->row, scratch, parser->batch_rows));
    uint32_t row_count = 0;
    for (uint32_t tried = 0; start && tried < parser->batch_rows; tried++, start = records_next(records)) {
        const char *end = read_document(parser, start, row_count);
        if (LIKELY(end && records_accept(records, end))) {
            row_count++;
            continue;
        }
        json_reader_clear(&parser->row, row_count);
        TRY(reject_document(parser));
    }
    out->row_count = row_count;
    return finish_batch(parser, scratch, out);
}
