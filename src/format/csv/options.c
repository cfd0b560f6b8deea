/* format/csv/options.c: the options of read_csv. */
#include "format/csv/csv.h"
#include "types/scanner.h"

#define DELIMITER_MAX_BYTES 4

typedef enum Option {
    OPTION_DELIM,
    OPTION_QUOTE,
    OPTION_ESCAPE,
    OPTION_COMMENT,
    OPTION_NEW_LINE,
    OPTION_HEADER,
    OPTION_SKIP,
    OPTION_COLUMNS,
    OPTION_NAMES,
    OPTION_TYPES,
    OPTION_ALL_VARCHAR,
    OPTION_AUTO_DETECT,
    OPTION_NULLSTR,
    OPTION_FORCE_NOT_NULL,
    OPTION_ALLOW_QUOTED_NULLS,
    OPTION_DATEFORMAT,
    OPTION_TIMESTAMPFORMAT,
    OPTION_DECIMAL_SEPARATOR,
    OPTION_THOUSANDS,
    OPTION_NULL_PADDING,
    OPTION_NORMALIZE_NAMES,
    OPTION_STRICT_MODE,
    OPTION_TRIM,
    OPTION_KEEP_EMPTY_ROWS,
    OPTION_PARALLEL,
    OPTION_BUFFER_SIZE,
    OPTION_MAX_LINE_SIZE,
    OPTION_FILES_TO_SNIFF,
} Option;

static const char *const option_names[] = {
    [OPTION_DELIM] = "delim sep delimiter separator",
    [OPTION_QUOTE] = "quote",
    [OPTION_ESCAPE] = "escape",
    [OPTION_COMMENT] = "comment",
    [OPTION_NEW_LINE] = "new_line",
    [OPTION_HEADER] = "header",
    [OPTION_SKIP] = "skip",
    [OPTION_COLUMNS] = "columns",
    [OPTION_NAMES] = "names column_names",
    [OPTION_TYPES] = "types dtypes column_types",
    [OPTION_ALL_VARCHAR] = "all_varchar",
    [OPTION_AUTO_DETECT] = "auto_detect",
    [OPTION_NULLSTR] = "nullstr null",
    [OPTION_FORCE_NOT_NULL] = "force_not_null",
    [OPTION_ALLOW_QUOTED_NULLS] = "allow_quoted_nulls",
    [OPTION_DATEFORMAT] = "dateformat date_format",
    [OPTION_TIMESTAMPFORMAT] = "timestampformat timestamp_format",
    [OPTION_DECIMAL_SEPARATOR] = "decimal_separator",
    [OPTION_THOUSANDS] = "thousands",
    [OPTION_NULL_PADDING] = "null_padding",
    [OPTION_NORMALIZE_NAMES] = "normalize_names",
    [OPTION_STRICT_MODE] = "strict_mode",
    [OPTION_TRIM] = "trim",
    [OPTION_KEEP_EMPTY_ROWS] = "keep_empty_rows",
    [OPTION_PARALLEL] = "parallel",
    [OPTION_BUFFER_SIZE] = "buffer_size",
    [OPTION_MAX_LINE_SIZE] = "max_line_size maximum_line_size",
    [OPTION_FILES_TO_SNIFF] = "files_to_sniff",
};

static Status fail_option(const OptionContext *context, const TableArgument *arg, const char *wanted) {
    return error_set(context->error, STATUS_BIND, "%.*s must be %s", STR_ARG(arg->name), wanted);
}

Status csv_option_character(const OptionContext *context, const TableArgument *arg, char *out) {
    Str text;
    TRY(option_text(context, arg, &text));
    *out = *text.ptr;
    if (text.len <= 1 && *out != '\n' && *out != '\r') return STATUS_OK;
    return fail_option(context, arg, "one ASCII character that is no line end, or empty");
}

Status csv_option_delimiter(const OptionContext *context, const TableArgument *arg, Str *out) {
    TRY(option_text(context, arg, out));
    if (str_equal(*out, STR("\\t"))) *out = STR("\t");
    if (out->len && out->len <= DELIMITER_MAX_BYTES && strcspn(out->ptr, "\r\n") == out->len) return STATUS_OK;
    return fail_option(context, arg, "1 to 4 bytes, without a line end");
}

Status csv_option_line_end(const OptionContext *context, const TableArgument *arg, Str *out) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    uint32_t word;
    TRY(option_text(context, arg, out));
    for (size_t i = 0; i < COUNT_OF(line_ends); i++)
        if (str_equal(*out, str_from_c(line_ends[i]))) return STATUS_OK;
    TRY(option_word(context, arg, "\\n \\r\\n \\r", &word));
    *out = str_from_c(line_ends[word]);
    return STATUS_OK;
}

Status csv_option_format(const OptionContext *context, const TableArgument *arg, const Format **out) {
    Str source;
    Format *format;
    TRY(option_text(context, arg, &source));
    if (str_equal_nocase(source, STR("auto"))) return STATUS_OK;
    TRY(ARENA_NEW(context->arena, &format));
    *out = format;
    return format_compile(context->arena, context->error, DIALECT_STRFTIME, source, format);
}

Status csv_check_dialect(Error *error, const CsvDialect *dialect) {
    const char specials[] = {dialect->quote, dialect->escape, dialect->comment};
    static const char *const names[] = {"quote", "escape", "comment"};
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        if (specials[i] && dialect->delimiter.len &&
            memchr(dialect->delimiter.ptr, specials[i], dialect->delimiter.len))
            return error_set(error, STATUS_BIND, "the delimiter and the %s must differ", names[i]);
    if (dialect->comment && dialect->comment == dialect->quote)
        return error_set(error, STATUS_BIND, "the comment and the quote must differ");
    return STATUS_OK;
}

static Status read_choice(const OptionContext *context, const TableArgument *arg, Choice *out) {
    bool flag;
    TRY(option_flag(context, arg, &flag));
    *out = flag ? CHOICE_YES : CHOICE_NO;
    return STATUS_OK;
}

static Status read_opposite(const OptionContext *context, const TableArgument *arg, bool *out) {
    TRY(option_flag(context, arg, out));
    *out = !*out;
    return STATUS_OK;
}

static Status read_separator(const OptionContext *context, const TableArgument *arg, Option option,
                             CsvOptions *options) {
    if (option == OPTION_THOUSANDS) {
        options->has_thousands = true;
        TRY(csv_option_character(context, arg, &options->thousands));
        if (char_is_digit(options->thousands)) return fail_option(context, arg, "other than a digit");
    } else {
        uint32_t word;
        TRY(option_word(context, arg, ". ,", &word));
        options->decimal_separator = word ? ',' : '.';
    }
    if (!options->thousands || options->thousands != options->decimal_separator) return STATUS_OK;
    return error_set(context->error, STATUS_BIND, "thousands and decimal_separator must differ");
}

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    CsvOptions *options = target;
    int64_t number;
    switch ((Option)option) {
    case OPTION_DELIM: return csv_option_delimiter(context, arg, &options->dialect.delimiter);
    case OPTION_QUOTE: options->has_quote = true; return csv_option_character(context, arg, &options->dialect.quote);
    case OPTION_ESCAPE: options->has_escape = true; return csv_option_character(context, arg, &options->dialect.escape);
    case OPTION_COMMENT: return csv_option_character(context, arg, &options->dialect.comment);
    case OPTION_HEADER: return read_choice(context, arg, &options->header);
    case OPTION_SKIP:
        TRY(option_integer(context, arg, 0, INT64_MAX, &number));
        options->has_skip = true;
        options->skip_lines = (uint64_t)number;
        return STATUS_OK;
    case OPTION_COLUMNS:
        TRY(option_types(context, arg, &options->columns));
        if (options->columns.count && options->columns.items[0].name.len) return STATUS_OK;
        return fail_option(context, arg, "a struct of types' names, such as {'day': 'DATE'}");
    case OPTION_NAMES: return option_texts(context, arg, &options->names);
    case OPTION_TYPES: return option_types(context, arg, &options->types);
    case OPTION_ALL_VARCHAR: return option_flag(context, arg, &options->all_varchar);
    case OPTION_AUTO_DETECT: return read_opposite(context, arg, &options->no_detection);
    case OPTION_NULLSTR: return option_texts(context, arg, &options->null_texts);
    case OPTION_FORCE_NOT_NULL: return option_texts(context, arg, &options->never_null);
    case OPTION_ALLOW_QUOTED_NULLS: return read_choice(context, arg, &options->allow_quoted_nulls);
    case OPTION_DATEFORMAT: return csv_option_format(context, arg, &options->date_format);
    case OPTION_TIMESTAMPFORMAT: return csv_option_format(context, arg, &options->timestamp_format);
    case OPTION_DECIMAL_SEPARATOR:
    case OPTION_THOUSANDS: return read_separator(context, arg, (Option)option, options);
    case OPTION_NULL_PADDING: return option_flag(context, arg, &options->null_padding);
    case OPTION_NORMALIZE_NAMES: return option_flag(context, arg, &options->normalize_names);
    case OPTION_STRICT_MODE: return read_opposite(context, arg, &options->is_lenient);
    case OPTION_TRIM: return read_choice(context, arg, &options->trim);
    case OPTION_KEEP_EMPTY_ROWS: return read_choice(context, arg, &options->keep_empty_rows);
    /* The rest are checked, and change nothing. */
    case OPTION_NEW_LINE: return csv_option_line_end(context, arg, &(Str){0});
    case OPTION_PARALLEL: return option_flag(context, arg, &(bool){false});
    case OPTION_BUFFER_SIZE:
    case OPTION_MAX_LINE_SIZE:
    case OPTION_FILES_TO_SNIFF: return option_integer(context, arg, -1, INT64_MAX, &number);
    }
    UNREACHABLE();
}

OptionSet csv_option_set(CsvOptions *options) {
    return (OptionSet){option_names, COUNT_OF(option_names), set_option, options};
}
