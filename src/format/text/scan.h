/* format/text/scan.h: the rows of text files, as in FileFormat. */
#pragma once

#include "format/text/text_format.h"

MUST_USE Status text_scan(Arena *arena, const FileScan *input, Producer **out);
