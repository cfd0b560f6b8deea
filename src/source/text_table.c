#include "source/text_table.h"

#include <ctype.h>

#include "format/text/sample.h"
#include "format/text/scan.h"
#include "source/file_options.h"

#define DEFAULT_SAMPLE_ROWS 20480

enum { OPTION_COMPRESSION, OPTION_ENCODING, OPTION_IGNORE_ERRORS, OPTION_SAMPLE_SIZE };
static const char *const option_names[] = {"compression", "encoding", "ignore_errors", "sample_size"};

static Status set_compression(const OptionContext *context, const TableArgument *arg, Compression *out) {
    static const Compression meanings[] = {COMPRESSION_DETECT, COMPRESSION_DETECT, COMPRESSION_NONE,
                                           COMPRESSION_NONE,   COMPRESSION_GZIP,   COMPRESSION_ZSTD};
    uint32_t word;
    TRY(option_word(context, arg, "auto auto_detect none uncompressed gzip zstd", &word));
    *out = meanings[word];
    return STATUS_OK;
}

/* A slash would start one of iconv's own options. */
static Status set_encoding(const OptionContext *context, const TableArgument *arg, const char **out) {
    Str name;
    TRY(option_text(context, arg, &name));
    if (!name.len || strlen(name.ptr) != name.len || strchr(name.ptr, '/'))
        return error_set(context->error, STATUS_BIND, "encoding must be a name such as 'utf-8', 'utf-16' or 'latin-1'");
    for (char *at = (char *)name.ptr; *at; at++) *at = (char)toupper((unsigned char)*at);
    *out = !strcmp(name.ptr, "LATIN-1") ? "ISO-8859-1" : !strcmp(name.ptr, "UTF8") ? "UTF-8" : name.ptr;
    return STATUS_OK;
}

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    TextOptions *options = target;
    int64_t rows;
    if (option == OPTION_COMPRESSION) return set_compression(context, arg, &options->stream.compression);
    if (option == OPTION_ENCODING) return set_encoding(context, arg, &options->stream.encoding);
    if (option == OPTION_IGNORE_ERRORS) return option_flag(context, arg, &options->ignore_errors);
    TRY(option_integer(context, arg, -1, INT64_MAX, &rows));
    options->has_sample_size = true;
    options->sample_rows = rows < 0 ? UINT64_MAX : (uint64_t)rows;
    return STATUS_OK;
}

Status text_table_open(const SourceContext *context, const TableFunction *function, const TableArgument *args,
                       uint32_t arg_count, const OptionSet *own, TextFormat *format, Source **out) {
    FileTableOptions table = {.hive.zone = context->zone};
    format->base = (FileFormat){.extensions = format->ops->extensions,
                                .open = text_open_file,
                                .settle_types = text_settle_types,
                                .scan = text_scan};
    format->options = (TextOptions){.sample_rows = DEFAULT_SAMPLE_ROWS, .zone = context->zone};
    format->hindsight = context->hindsight;
    OptionSet sets[] = {
        *own, {option_names, COUNT_OF(option_names), set_option, &format->options}, file_option_set(&table)};
    TRY(file_options_apply(context, function, args, arg_count, sets, COUNT_OF(sets)));
    TRY(file_table_open(context, &format->base, &args[0].value, &table, out));
    (*out)->alias = str_from_c(function->name);
    return STATUS_OK;
}
