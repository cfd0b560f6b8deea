/* source/table_functions.h: the table functions, each defined beside its source. */
#pragma once

#include "source/source.h"

// clang-format off
#define TABLE_FUNCTIONS(X) \
    X(table_function_generate_series) \
    X(table_function_iceberg_scan) \
    X(table_function_iceberg_snapshots) \
    X(table_function_paimon_scan) \
    X(table_function_paimon_snapshots) \
    X(table_function_postgres_scan) \
    X(table_function_range) \
    X(table_function_read_csv) \
    X(table_function_read_json) \
    X(table_function_read_json_objects) \
    X(table_function_read_parquet) \
    X(table_function_variant_paths)
// clang-format on

#define DECLARE_TABLE_FUNCTION(name) extern const TableFunction name;
TABLE_FUNCTIONS(DECLARE_TABLE_FUNCTION)
