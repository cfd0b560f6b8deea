/* format/parquet/write/schema_out.h: the footer's list of schema elements. */
#pragma once

#include "format/parquet/write/layout.h"
#include "format/parquet/write/thrift_out.h"

void schema_put(ThriftOut *out, uint32_t id, const Layout *layout);
