/* cli/report.h: errors and warnings, on standard error. */
#pragma once

#include "tally.h"

/* Where SQL came from. */
typedef struct Script {
    tally_string text;
    const char *file; /* or NULL */
} Script;

/* The message, the line of the script with carets under the place, and the hint. */
void report_error(const tally_error *error, const Script *script);

void report_warning(const tally_warning *warning, const Script *script);

void report_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
