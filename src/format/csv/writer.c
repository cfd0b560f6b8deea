/* format/csv/writer.c: writing CSV.
 *
 * A cell is quoted if it would otherwise be read as something else: as NULL, as several cells, as another dialect's
 * cells, or without its spaces. */
#include "format/writer.h"

#include "format/csv/csv.h"
#include "types/time_text.h"
#include "types/value_text.h"

#define GROUP_ROWS 32768
#define PART_BYTES ((size_t)256 << 10)

typedef enum ByteClass { BYTE_NEEDS_QUOTES = 1, BYTE_NEEDS_ESCAPE = 2 } ByteClass;

typedef struct CsvWriter {
    Writer base;
    CsvDialect dialect;
    Str null_text, line_end;
    bool has_header, escapes_formulas;
    TextList quoted_names;
    const Format *date_format, *timestamp_format;
    const Zone *zone;
    /* Set by `prepare`: */
    bool *is_quoted;       /* for each column */
    uint8_t classes[256];  /* ByteClasses */
    bool numbers_are_safe; /* no number, date or time needs quotes */
} CsvWriter;

typedef enum Option {
    OPTION_HEADER,
    OPTION_DELIMITER,
    OPTION_QUOTE,
    OPTION_ESCAPE,
    OPTION_NULLSTR,
    OPTION_FORCE_QUOTE,
    OPTION_DATEFORMAT,
    OPTION_TIMESTAMPFORMAT,
    OPTION_NEW_LINE,
    OPTION_ESCAPE_FORMULAS,
} Option;

static const char *const option_names[] = {
    [OPTION_HEADER] = "header",
    [OPTION_DELIMITER] = "delimiter delim sep separator",
    [OPTION_QUOTE] = "quote",
    [OPTION_ESCAPE] = "escape",
    [OPTION_NULLSTR] = "nullstr null",
    [OPTION_FORCE_QUOTE] = "force_quote",
    [OPTION_DATEFORMAT] = "dateformat date_format",
    [OPTION_TIMESTAMPFORMAT] = "timestampformat timestamp_format",
    [OPTION_NEW_LINE] = "new_line",
    [OPTION_ESCAPE_FORMULAS] = "escape_formulas",
};

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    CsvWriter *writer = target;
    switch ((Option)option) {
    case OPTION_HEADER: return option_flag(context, arg, &writer->has_header);
    case OPTION_DELIMITER: return csv_option_delimiter(context, arg, &writer->dialect.delimiter);
    case OPTION_QUOTE: return csv_option_character(context, arg, &writer->dialect.quote);
    case OPTION_ESCAPE: return csv_option_character(context, arg, &writer->dialect.escape);
    case OPTION_NULLSTR: return option_text(context, arg, &writer->null_text);
    case OPTION_FORCE_QUOTE: return option_texts(context, arg, &writer->quoted_names);
    case OPTION_DATEFORMAT: return csv_option_format(context, arg, &writer->date_format);
    case OPTION_TIMESTAMPFORMAT: return csv_option_format(context, arg, &writer->timestamp_format);
    case OPTION_NEW_LINE: return csv_option_line_end(context, arg, &writer->line_end);
    case OPTION_ESCAPE_FORMULAS: return option_flag(context, arg, &writer->escapes_formulas);
    }
    UNREACHABLE();
}

static uint8_t classes_in(const CsvWriter *writer, Str text) {
    uint8_t classes = 0;
    for (size_t i = 0; i < text.len; i++) classes |= writer->classes[(uint8_t)text.ptr[i]];
    return classes;
}

static Status find_quoted_columns(CsvWriter *writer, const OptionContext *context) {
    const WriteSchema *schema = &writer->base.schema;
    TRY(ARENA_ZEROS(context->arena, schema->column_count, &writer->is_quoted));
    for (uint32_t i = 0; i < writer->quoted_names.count; i++) {
        Str name = writer->quoted_names.items[i];
        bool is_found = false;
        for (uint32_t j = 0; j < schema->column_count; j++)
            if (str_equal(name, STR("*")) || str_equal_nocase(name, schema->columns[j].name))
                is_found = writer->is_quoted[j] = true;
        if (!is_found)
            return error_set(context->error, STATUS_BIND, "force_quote names the column \"%.*s\", which is not written",
                             STR_ARG(name));
    }
    return STATUS_OK;
}

static Status prepare(Writer *base, const OptionContext *context) {
    CsvWriter *writer = (CsvWriter *)base;
    CsvDialect *dialect = &writer->dialect;
    if (!dialect->escape) dialect->escape = dialect->quote;
    TRY(csv_check_dialect(context->error, dialect));
    writer->zone = context->zone;
    writer->classes['\n'] = writer->classes['\r'] = BYTE_NEEDS_QUOTES;
    writer->classes[(uint8_t)*dialect->delimiter.ptr] = BYTE_NEEDS_QUOTES;
    if (dialect->quote) writer->classes[(uint8_t)dialect->quote] = BYTE_NEEDS_QUOTES | BYTE_NEEDS_ESCAPE;
    if (classes_in(writer, writer->null_text))
        return error_set(context->error, STATUS_BIND, "nullstr must not hold the delimiter, the quote or a line end");
    if (dialect->quote) writer->classes[(uint8_t)dialect->escape] = BYTE_NEEDS_QUOTES | BYTE_NEEDS_ESCAPE;
    /* With one column, no delimiter shows a reader which it is. And a spreadsheet that splits at another would find a
     * formula in the middle of a cell. */
    if (dialect->quote && (base->schema.column_count == 1 || writer->escapes_formulas))
        for (const char *other = ",;\t|"; *other; other++) writer->classes[(uint8_t)*other] |= BYTE_NEEDS_QUOTES;
    writer->numbers_are_safe = !writer->null_text.len && !classes_in(writer, STR("0123456789+-.: ()BCaefilnrstuy"));
    return find_quoted_columns(writer, context);
}

typedef struct Encoder {
    const CsvWriter *writer;
    Error *error;
    Text text; /* the part that is being written */
    Text cell; /* for the text of one value */
    Arena *row_arena;
} Encoder;

static bool is_formula(Str cell) {
    Scanner s = scanner_of(cell);
    while (scanner_take(&s, ' ')) continue;
    return !scanner_done(&s) && *s.at && strchr("=+-@\t\r", *s.at);
}

static Status write_cell(Encoder *encoder, Str cell, bool is_text, bool wants_quotes) {
    const CsvWriter *writer = encoder->writer;
    char quote = writer->dialect.quote;
    uint8_t classes = classes_in(writer, cell);
    bool is_guarded = writer->escapes_formulas && is_text && is_formula(cell);
    if (!quote && classes) {
        error_hint(encoder->error, "Leave out QUOTE '', or choose another DELIMITER.");
        return error_set(encoder->error, STATUS_VALUE,
                         "a value holds the delimiter or a line end, and cannot be written without quotes");
    }
    bool has_quotes = quote && (wants_quotes || classes || is_guarded || !cell.len || *cell.ptr == ' ' ||
                                str_equal(cell, writer->null_text));
    char *start = text_room(&encoder->text, cell.len * (classes & BYTE_NEEDS_ESCAPE ? 2 : 1) + 4), *out = start;
    if (!start) return STATUS_MEMORY;
    if (has_quotes) *out++ = quote;
    if (is_guarded && (quote == '\'' || writer->dialect.escape == '\'')) *out++ = writer->dialect.escape;
    if (is_guarded) *out++ = '\'';
    if (classes & BYTE_NEEDS_ESCAPE) {
        for (size_t i = 0; i < cell.len; i++) {
            if (writer->classes[(uint8_t)cell.ptr[i]] & BYTE_NEEDS_ESCAPE) *out++ = writer->dialect.escape;
            *out++ = cell.ptr[i];
        }
    } else {
        bytes_copy(out, cell.ptr, cell.len);
        out += cell.len;
    }
    if (has_quotes) *out++ = quote;
    encoder->text.len += (size_t)(out - start);
    return STATUS_OK;
}

static const Format *format_for(const CsvWriter *writer, const Type *type) {
    return type->id == TYPE_DATE ? writer->date_format : type_is_timestamp(type) ? writer->timestamp_format : NULL;
}

static Status write_by_value(Encoder *encoder, const Vector *vector, uint32_t row, bool wants_quotes) {
    const CsvWriter *writer = encoder->writer;
    const Type *type = vector->type;
    const Format *format = format_for(writer, type);
    Value value;
    Str cell;
    arena_reset(encoder->row_arena);
    TRY(vector_get(encoder->row_arena, vector, row, &value));
    encoder->cell.len = 0;
    if (format &&
        (type->id == TYPE_DATE ? date_is_finite(value.integer) : timestamp_is_finite((int64_t)value.integer))) {
        char *out = text_room(&encoder->cell, format->max_bytes);
        if (out) encoder->cell.len = (size_t)(format_write(format, &value, writer->zone, out) - out);
    } else if (type->id == TYPE_VARIANT) {
        value_write_json(writer->zone, &value, &encoder->cell);
    } else {
        value_write_text_in(writer->zone, &value, &encoder->cell);
    }
    TRY(text_finish(&encoder->cell, &cell));
    return write_cell(encoder, cell, type->id == TYPE_BLOB, wants_quotes);
}

ALWAYS_INLINE char *format_fixed(const Zone *zone, const Vector *vector, uint32_t row, char *out) {
    const Type *type = vector->type;
    switch (type->id) {
    case TYPE_INTEGER: return integer_format(((const int32_t *)vector->data)[row], out);
    case TYPE_BIGINT: return integer_format(((const int64_t *)vector->data)[row], out);
    case TYPE_DOUBLE: return real_format(((const double *)vector->data)[row], PHYSICAL_F64, out);
    case TYPE_DATE: return date_format(((const int32_t *)vector->data)[row], out);
    case TYPE_TIMESTAMP: return timestamp_format(((const int64_t *)vector->data)[row], type, zone, TIME_STYLE_SQL, out);
    default: {
        Value value = value_load(type, vector->data, row);
        return value_format(zone, &value, out);
    }
    }
}

ALWAYS_INLINE Status write_value(Encoder *encoder, const Vector *vector, uint32_t row, bool wants_quotes) {
    const CsvWriter *writer = encoder->writer;
    const Type *type = vector->type;
    if (vector->valid && !vector->valid[row]) {
        text_add(&encoder->text, writer->null_text);
        return STATUS_OK;
    }
    if (type->id == TYPE_VARCHAR) return write_cell(encoder, ((const Str *)vector->data)[row], true, wants_quotes);
    if (type->physical > PHYSICAL_F64 || type->id == TYPE_UUID || wants_quotes || !writer->numbers_are_safe ||
        format_for(writer, type))
        return write_by_value(encoder, vector, row, wants_quotes);
    char *out = text_room(&encoder->text, FORMAT_MAX_BYTES);
    if (!out) return STATUS_MEMORY;
    encoder->text.len += (size_t)(format_fixed(writer->zone, vector, row, out) - out);
    return STATUS_OK;
}

ALWAYS_INLINE void write_separator(Encoder *encoder, bool is_last) {
    text_add(&encoder->text, is_last ? encoder->writer->line_end : encoder->writer->dialect.delimiter);
}

static Status begin(const Writer *base, Arena *arena, Error *error, const RowGroupRows *first, WrittenFile **out,
                    Str *head) {
    (void)first;
    const CsvWriter *writer = (const CsvWriter *)base;
    Encoder encoder = {writer, error, .text.arena = arena};
    *out = (WrittenFile *)writer; /* a file has no state of its own */
    for (uint32_t i = 0; writer->has_header && i < base->schema.column_count; i++) {
        TRY(write_cell(&encoder, base->schema.columns[i].name, true, false));
        write_separator(&encoder, i + 1 == base->schema.column_count);
    }
    return text_finish(&encoder.text, head);
}

static Status finish_part(Encoder *encoder, Encoded *out) {
    Arena *arena = encoder->text.arena;
    Str part;
    TRY(text_finish(&encoder->text, &part));
    encoder->text = (Text){.arena = arena};
    return LIST_PUSH(arena, &out->parts, part);
}

static Status encode(const WrittenFile *file, Arena *arena, Error *error, const RowGroupRows *rows, Encoded *out) {
    const CsvWriter *writer = (const CsvWriter *)file;
    uint32_t column_count = writer->base.schema.column_count;
    Encoder encoder = {writer, error, .text.arena = arena, .cell.arena = arena};
    TRY(arena_new_child(arena, &encoder.row_arena));
    *out = (Encoded){0};
    for (const Batch *batch = rows->batches; batch < rows->batches + rows->batch_count; batch++)
        for (uint32_t row = 0; row < batch->row_count; row++) {
            /* Parts end before they are full, so that they seldom have to grow. */
            if (encoder.text.len > PART_BYTES - PART_BYTES / 16) TRY(finish_part(&encoder, out));
            if (!encoder.text.len &&
                !text_room(&encoder.text, MIN(PART_BYTES, (size_t)rows->row_count * column_count * 16)))
                return STATUS_MEMORY;
            for (uint32_t i = 0; i < column_count; i++) {
                TRY(write_value(&encoder, &batch->columns[i], row, writer->is_quoted[i]));
                write_separator(&encoder, i + 1 == column_count);
            }
        }
    return finish_part(&encoder, out);
}

static const WriterOps writer_ops = {.prepare = prepare, .begin = begin, .encode = encode};

Status csv_writer_new(const OptionContext *context, char delimiter, Writer **out) {
    CsvWriter *writer;
    TRY(ARENA_NEW(context->arena, &writer));
    *writer = (CsvWriter){.base = {.ops = &writer_ops,
                                   .options = {option_names, COUNT_OF(option_names), set_option, writer},
                                   .extension = delimiter == '\t' ? ".tsv" : ".csv",
                                   .group_rows = GROUP_ROWS,
                                   .is_text = true},
                          .dialect.quote = '"',
                          .line_end = STR("\n"),
                          .has_header = true};
    *out = &writer->base;
    return str_copy(context->arena, (Str){&delimiter, 1}, &writer->dialect.delimiter);
}
