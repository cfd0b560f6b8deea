/* format/parquet/context.h: what the readers of one worker share while they read a row group. */
#pragma once

#include "format/parquet/footer.h"

typedef struct ChunkDictionary ChunkDictionary;

typedef struct ReadContext {
    const ParquetFile *file;
    const RowGroup *group;
    Arena *arena;   /* lasts as long as the row group */
    Arena *scratch; /* lasts as long as the batch */
    Error *error;
    FileReader *reader;
    Decompressor *decompressor;
    Block *compressed;                     /* one buffer for every column, so that it stays in cache */
    ChunkDictionary *pruning_dictionaries; /* those of the row group that were loaded to judge it, as a chain */
} ReadContext;
