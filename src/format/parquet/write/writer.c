/* format/parquet/write/writer.c: Parquet for COPY: its options, and the steps of a file.
 *
 * A row group is encoded a column at a time: vectors become stripes (striping.h), and each stripe a chunk (chunk.h). */
#include "format/parquet/write/footer_out.h"
#include "format/parquet/write/striping.h"
#include "types/value_text.h"

#define DEFAULT_GROUP_ROWS 122880
#define DEFAULT_MAX_LEAVES 200
#define MAX_MAX_LEAVES 10000

typedef struct ParquetWriter {
    Writer base;
    WriteSettings settings;
} ParquetWriter;

typedef struct ParquetOutput {
    const WriteSettings *settings;
    Layout layout;
    FooterWriter footer;
} ParquetOutput;

typedef struct GroupNotes {
    WrittenChunk *chunks;
    uint32_t row_count;
} GroupNotes;

/* Options */

typedef enum Option {
    OPTION_COMPRESSION,
    OPTION_COMPRESSION_LEVEL,
    OPTION_ROW_GROUP_SIZE,
    OPTION_DICTIONARY_SIZE_LIMIT,
    OPTION_PARQUET_VERSION,
    OPTION_KV_METADATA,
    OPTION_SHREDDING,
    OPTION_SHREDDING_MAX_LEAVES,
} Option;

static const char *const option_names[] = {
    [OPTION_COMPRESSION] = "compression codec",
    [OPTION_COMPRESSION_LEVEL] = "compression_level",
    [OPTION_ROW_GROUP_SIZE] = "row_group_size chunk_size",
    [OPTION_DICTIONARY_SIZE_LIMIT] = "dictionary_size_limit",
    [OPTION_PARQUET_VERSION] = "parquet_version",
    [OPTION_KV_METADATA] = "kv_metadata",
    [OPTION_SHREDDING] = "shredding",
    [OPTION_SHREDDING_MAX_LEAVES] = "shredding_max_leaves",
};

static Status set_codec(const OptionContext *context, const TableArgument *arg, Codec *out) {
    static const Codec codecs[] = {CODEC_SNAPPY, CODEC_ZSTD,   CODEC_GZIP, CODEC_LZ4,
                                   CODEC_LZ4,    CODEC_BROTLI, CODEC_NONE, CODEC_NONE};
    uint32_t word;
    TRY(option_word(context, arg, "snappy zstd gzip lz4 lz4_raw brotli uncompressed none", &word));
    *out = codecs[word];
    return STATUS_OK;
}

static Status set_count(const OptionContext *context, const TableArgument *arg, int64_t min, int64_t max,
                        uint32_t *out) {
    int64_t number;
    TRY(option_integer(context, arg, min, max, &number));
    *out = (uint32_t)number;
    return STATUS_OK;
}

static Status set_key_values(const OptionContext *context, const TableArgument *arg, WriteSettings *settings) {
    const Value *given = &arg->value;
    if (given->is_null || given->type->id != TYPE_STRUCT)
        return error_set(context->error, STATUS_BIND, "%.*s must be a struct, such as {'source': 'web'}",
                         STR_ARG(arg->name));
    for (uint32_t i = 0; i < given->item_count; i++) {
        const Value *value = &given->items[i];
        KeyValue pair;
        Text text = {.arena = context->arena};
        if (value->is_null) continue;
        if (value->type->id == TYPE_BLOB)
            text_add(&text, value->bytes);
        else
            value_write_text_in(context->zone, value, &text);
        TRY(str_copy(context->arena, given->type->fields[i].name, &pair.key));
        TRY(text_finish(&text, &pair.value));
        TRY(LIST_PUSH(context->arena, &settings->key_values, pair));
    }
    return STATUS_OK;
}

static Status set_shredding(const OptionContext *context, const TableArgument *arg, WriteSettings *settings) {
    const Value *given = &arg->value;
    if (given->type->id == TYPE_STRUCT) return option_types(context, arg, &settings->shreddings);
    Str word = !given->is_null && given->type->id == TYPE_VARCHAR ? given->bytes : (Str){0};
    settings->shreds = str_equal_nocase(word, STR("auto"));
    if (settings->shreds || str_equal_nocase(word, STR("none"))) return STATUS_OK;
    error_hint(context->error, "It may also be a schema, such as {'payload': 'STRUCT(id BIGINT)'}.");
    TRY(option_flag(context, arg, &settings->shreds));
    error_clear(context->error);
    return STATUS_OK;
}

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    ParquetWriter *writer = target;
    WriteSettings *settings = &writer->settings;
    int64_t level;
    uint32_t version;
    switch ((Option)option) {
    case OPTION_COMPRESSION: return set_codec(context, arg, &settings->codec);
    case OPTION_COMPRESSION_LEVEL:
        TRY(option_integer(context, arg, INT32_MIN, INT32_MAX, &level));
        settings->level = (int)level;
        return STATUS_OK;
    case OPTION_ROW_GROUP_SIZE: return set_count(context, arg, 1, INT32_MAX, &writer->base.group_rows);
    case OPTION_DICTIONARY_SIZE_LIMIT: return set_count(context, arg, 0, UINT32_MAX, &settings->dictionary_max_entries);
    case OPTION_PARQUET_VERSION:
        TRY(option_word(context, arg, "v1 v2", &version));
        settings->allows_delta = version != 0;
        return STATUS_OK;
    case OPTION_KV_METADATA: return set_key_values(context, arg, settings);
    case OPTION_SHREDDING: return set_shredding(context, arg, settings);
    case OPTION_SHREDDING_MAX_LEAVES:
        return set_count(context, arg, 0, MAX_MAX_LEAVES, &settings->shredding_max_leaves);
    }
    UNREACHABLE();
}

static Status prepare(Writer *base, const OptionContext *context) {
    const WriteSettings *settings = &((ParquetWriter *)base)->settings;
    LevelRange levels = compress_levels(settings->codec);
    if (settings->level && !levels.max)
        return error_set(context->error, STATUS_BIND, "COMPRESSION_LEVEL needs the compression zstd, gzip or brotli");
    if (settings->level < levels.min || settings->level > levels.max)
        return error_set(context->error, STATUS_BIND, "COMPRESSION_LEVEL must be from %d to %d for this compression",
                         levels.min, levels.max);
    return layout_check(context->arena, context->error, &base->schema, settings);
}

/* Files */

static Status begin(const Writer *base, Arena *arena, Error *error, const RowGroupRows *first, WrittenFile **out,
                    Str *head) {
    ParquetOutput *file;
    TRY(ARENA_NEW(arena, &file));
    file->settings = &((const ParquetWriter *)base)->settings;
    TRY(layout_build(arena, error, &base->schema, file->settings, first, &file->layout));
    file->footer = footer_writer(arena, &file->layout, &base->schema, file->settings);
    *out = (WrittenFile *)file;
    *head = STR(PARQUET_MAGIC);
    return STATUS_OK;
}

static Status encode_column(ChunkEncoder *encoder, Arena *arena, const Layout *layout, const RowGroupRows *rows,
                            uint32_t column, WrittenChunk *chunks) {
    const WriteNode *node = &layout->root.children[column];
    Stripe *stripes;
    TRY(stripe_column(arena, encoder->error, layout, rows, column, &stripes));
    for (uint32_t i = 0; i < node->leaf_count; i++) {
        TRY(chunk_encode(encoder, &stripes[i], &chunks[node->first_leaf + i]));
        stripe_free(&stripes[i]);
    }
    return STATUS_OK;
}

static Status encode_chunks(const ParquetOutput *file, Arena *arena, Arena *scratch, Error *error,
                            const RowGroupRows *rows, WrittenChunk *chunks) {
    const WriteNode *root = &file->layout.root;
    ChunkEncoder encoder;
    Arena *column_arena;
    TRY(chunk_encoder_init(arena, scratch, error, file->settings, &encoder));
    TRY(arena_new_child(scratch, &column_arena));
    for (uint32_t i = 0; i < root->child_count; i++) {
        Status status = encode_column(&encoder, column_arena, &file->layout, rows, i, chunks);
        if (status != STATUS_OK) {
            error_prefix(error, "column \"%.*s\"", STR_ARG(root->children[i].name));
            return status;
        }
        arena_reset(column_arena);
    }
    return STATUS_OK;
}

static Status encode(const WrittenFile *written, Arena *arena, Error *error, const RowGroupRows *rows, Encoded *out) {
    const ParquetOutput *file = (const ParquetOutput *)written;
    GroupNotes *notes;
    TRY(ARENA_NEW(arena, &notes));
    TRY(ARENA_ARRAY(arena, file->layout.leaves.count, &notes->chunks));
    notes->row_count = rows->row_count;
    Arena scratch;
    arena_init(&scratch, arena->budget);
    Status status = encode_chunks(file, arena, &scratch, error, rows, notes->chunks);
    arena_destroy(&scratch);
    TRY(status);
    *out = (Encoded){.notes = notes};
    for (uint32_t i = 0; i < file->layout.leaves.count; i++) TRY(LIST_PUSH(arena, &out->parts, notes->chunks[i].bytes));
    return STATUS_OK;
}

static Status append(WrittenFile *file, const Encoded *group, uint64_t offset) {
    const GroupNotes *notes = group->notes;
    return footer_add_group(&((ParquetOutput *)file)->footer, notes->chunks, notes->row_count, offset);
}

static Status end(WrittenFile *file, Error *error, uint64_t offset, Str *tail) {
    return footer_finish(&((ParquetOutput *)file)->footer, error, offset, tail);
}

Status parquet_writer_new(const OptionContext *context, Writer **out) {
    static const WriterOps ops = {.prepare = prepare, .begin = begin, .encode = encode, .append = append, .end = end};
    ParquetWriter *writer;
    TRY(ARENA_NEW(context->arena, &writer));
    writer->base = (Writer){.ops = &ops,
                            .options = {option_names, COUNT_OF(option_names), set_option, writer},
                            .extension = ".parquet",
                            .group_rows = DEFAULT_GROUP_ROWS};
    writer->settings = (WriteSettings){.codec = CODEC_SNAPPY,
                                       .dictionary_max_entries = UINT32_MAX,
                                       .allows_delta = true,
                                       .shreds = true,
                                       .shredding_max_leaves = DEFAULT_MAX_LEAVES};
    *out = &writer->base;
    return STATUS_OK;
}
