/* format/parquet/scan.h: the producer of rows from Parquet files. */
#pragma once

#include "format/format.h"

MUST_USE Status parquet_scan(Arena *arena, const FileScan *scan, Producer **out);
