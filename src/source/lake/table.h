/* source/lake/table.h: one snapshot of an Iceberg or Paimon table, as a source.
 *
 * Opening a table gives only its schema. Once the planner knows the filters, the format lists the files that may pass
 * them. Footers are read when they are first needed, which for count(*) is never. Whatever hides a stored row, be it a
 * delete or a newer version, becomes a bit in the file's `dropped` before the scan starts. The scan is then that of any
 * Parquet files, with all its pruning, and no filter can bring a hidden row back. */
#pragma once

#include "format/format.h"
#include "source/lake/field.h"
#include "source/source.h"

typedef struct LakeTable LakeTable;

/* What files have in common that were written under one schema and one partitioning. Shared by pointer. */
typedef struct LakeLayout {
    const NameMapping *mapping;  /* of the row, or NULL */
    bool ignores_stored_ids;     /* otherwise the mapping serves only columns that have none */
    const int64_t *constant_ids; /* the fields whose value the metadata gives for each file */
    uint32_t constant_count;
} LakeLayout;

/* Rows that are equal on some columns are in files with the same number; see Clustering. */
typedef LIST_OF(Clustering) ClusteringList;

/* The first member of a format's own description. */
typedef struct LakeFile {
    Str path; /* followed by a NUL */
    uint64_t row_count;
    const LakeLayout *layout;
    const Value *constants;   /* for each of the layout's, in its field's type */
    uint32_t partition;       /* as the user sees them; numbered from 0 */
    const uint32_t *clusters; /* for each of the listing's clusterings */
    bool may_have_dropped;
    RowSet *dropped;        /* set by `drop_rows`; NULL for none */
    const DataFile *opened; /* the table's own */
} LakeFile;

typedef LIST_OF(LakeFile *) LakeFileList;

/* What metadata tells of some rows: those of a manifest, a partition or a file. */
typedef struct LakeStatistics LakeStatistics;
struct LakeStatistics {
    /* Of a field at any depth of structs, in its type. `*out` comes zeroed, and may borrow from `scratch`. */
    Status (*bounds)(LakeStatistics *statistics, Arena *scratch, const LakeField *field, Bounds *out);

    /* Optional: set `*absent` if no row has this value, which is not NULL, in the field. */
    Status (*lacks)(LakeStatistics *statistics, Arena *scratch, const LakeField *field, const Value *value,
                    bool *absent);
};

/* A scan's filters. */
typedef struct LakeFilter {
    const LakeTable *table;
    const ScanRequest *request;
} LakeFilter;

/* False only if no row passes. From any thread. It allocates in `scratch`, and does not reset it. */
MUST_USE Status lake_filter_may_pass(const LakeFilter *filter, Arena *scratch, LakeStatistics *statistics, bool *out);

typedef struct LakeListing {
    LakeFileList files; /* in the order of their rows */
    uint64_t pruned_count;
    ClusteringList clusterings;
    void *state;    /* the format's own */
    Source *source; /* if set, it serves the scan in place of all the above, and has the table's columns */
} LakeListing;

/* The calls on one listing are made one at a time. All that they make lives in the context's arena. */
typedef struct LakeOps {
    /* Once for each scan in a plan. `*out` comes zeroed. */
    Status (*list)(const LakeTable *table, const SourceContext *context, const LakeFilter *filter, LakeListing *out);

    /* Set `dropped` for these files of the listing, each of which `may_have_dropped`, and is asked about once. */
    Status (*drop_rows)(const LakeTable *table, const SourceContext *context, const LakeListing *listing,
                        LakeFile *const *files, uint32_t count);

    /* Optional, from any thread: how to read a field that is not nested from a column of type `stored`. Leave `*out`
     * NULL for the usual way, which takes the casts that keep order and refuses others. It may depend on the file's
     * layout, and on nothing else of the file. */
    Status (*adapt)(const LakeTable *table, Arena *arena, Error *error, const LakeLayout *layout,
                    const LakeField *field, const Type *stored, const Adapter **out);
} LakeOps;

/* The first member of a format's own description. */
struct LakeTable {
    Source base;
    const LakeOps *ops;
    LakeField row; /* a STRUCT */
    const Storage *storage;
    const FileFormat *format;
};

/* Make it a source, once `ops`, `row`, `storage` and the base's `row_estimate` are set. Its columns are the row's, and
 * then `file_row_number` and `filename`, hidden, unless the row has those names. `function` and `path` label it. */
MUST_USE Status lake_table_init(const SourceContext *context, const char *function, Str path, bool int96_has_nanos,
                                LakeTable *table);

/* One file's rows, from first to last, whatever is dropped: for deletes and merges. One thread uses it at a time. */
typedef struct LakeReader LakeReader;

/* The fields are top-level ones, and need not be the table's. It is closed with the arena. */
MUST_USE Status lake_reader_new(Arena *arena, Error *error, const LakeTable *table, const LakeFile *file,
                                const LakeField *const *fields, uint32_t field_count, LakeReader **out);

/* Where the file has that one of the fields, if anywhere. */
Origin lake_reader_origin(const LakeReader *reader, uint32_t field);

/* Add the bytes and row groups that it has read to a scan's counters. */
void lake_reader_report(const LakeReader *reader, ScanCounters *counters);

/* At least one row, in vectors of any kind that last until the next call; STATUS_DONE after the last. Their types may
 * be the footer's, which is closed with the reader. */
MUST_USE Status lake_reader_next(LakeReader *reader, Batch *out);
