/* format/parquet/footer.h: a file's metadata.
 *
 * Column chunks, which are nearly all of a footer, stay encoded and are parsed when a query needs them. */
#pragma once

#include "format/parquet/schema.h"
#include "io/codec.h"

typedef struct RowGroup {
    uint64_t first_row, row_count;
    const uint32_t *chunk_offsets; /* for each leaf, into the file's `encoded_groups` */
    uint32_t sorting_offset;       /* likewise, of its list of sorting columns; 0 if it has none */
} RowGroup;

/* Faults of old writers. */
typedef struct Quirks {
    bool short_chunks;       /* a chunk's size leaves out its dictionary page's header */
    bool signed_order;       /* strings and unsigned numbers were compared as signed */
    bool byte_wise_decimals; /* decimals held in bytes were not compared as numbers */
    bool partial_statistics; /* those of dictionary-encoded strings may leave out some of the rows */
    bool uncounted_nulls;    /* a dictionary-encoded chunk's count is of the NULLs among its entries */
} Quirks;

/* The members of the ColumnOrder union, by their numbers. */
typedef enum ColumnOrder { ORDER_UNSTATED, ORDER_OF_TYPE, ORDER_IEEE_754, ORDER_OTHER } ColumnOrder;

typedef struct ParquetFile {
    DataFile base;
    const Schema *schema;
    const RowGroup *groups;
    uint32_t group_count;
    Str encoded_groups;
    const uint8_t *orders; /* a ColumnOrder for each leaf, or NULL */
    Quirks quirks;
} ParquetFile;

/* Of a chunk or a page. Bounds are PLAIN values, whose `ptr` is NULL when absent; counts are negative when absent. */
typedef struct StoredStatistics {
    Str min, max;
    bool is_legacy; /* the bounds are the deprecated pair, always found by signed comparison */
    int64_t null_count, nan_count, distinct_count;
} StoredStatistics;

/* Ranges lie within the file; those of absent parts are empty. */
typedef struct ColumnChunk {
    ByteRange pages, offset_index, column_index;
    ByteRange bloom_filter; /* runs to the file's end, if the writer gave no length */
    Codec codec;
    uint64_t value_count; /* positions in the levels, NULLs included */
    uint64_t uncompressed_bytes;
    uint64_t dictionary_bytes;                   /* as stored; 0 if it has none, or does not say */
    uint64_t data_pages, dictionary_coded_pages; /* both 0 if the writer did not say */
    StoredStatistics statistics;
} ColumnChunk;

/* Parquet's encodings, by their numbers. */
typedef enum Encoding {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    ENCODING_BIT_PACKED = 4,
    ENCODING_DELTA_BINARY_PACKED = 5,
    ENCODING_DELTA_LENGTH_BYTE_ARRAY = 6,
    ENCODING_DELTA_BYTE_ARRAY = 7,
    ENCODING_RLE_DICTIONARY = 8,
    ENCODING_BYTE_STREAM_SPLIT = 9,
    ENCODING_ALP = 10,
} Encoding;

typedef enum PageType { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageType;

static inline bool encoding_is_dictionary(int64_t encoding) {
    return encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY;
}

/* Fill in `file`, whose `info` describes the reader's open file. */
MUST_USE Status footer_read(const OpenContext *context, ParquetOptions options, const ParquetFile *like,
                            ParquetFile *file);

/* An error does not say where. Statistics borrow from the file. */
MUST_USE Status footer_chunk(Error *error, const ParquetFile *file, const RowGroup *group, const SchemaNode *leaf,
                             ColumnChunk *out);
