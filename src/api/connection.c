/* api/connection.c: connections, their settings and their errors. */
#include <stdlib.h>

#include "api/handles.h"

const char *tally_version(void) { return TALLY_VERSION_TEXT; }

tally_status tally_open(tally_connection **connection) {
    tally_connection *opened = *connection = calloc(1, sizeof *opened);
    if (!opened) return TALLY_ERROR_MEMORY;
    opened->references = 1;
    settings_init(&opened->settings);
    budget_init(&opened->budget, opened->settings.memory_limit_bytes);
    budget_init(&opened->statement_budget, SIZE_MAX / 2);
    opened->catalog.budget = &opened->budget;
    opened->last_error = (tally_error){.message = opened->failure.message, .hint = opened->failure.hint};
    return TALLY_OK;
}

void tally_close(tally_connection *connection) {
    if (!connection || --connection->references) return;
    catalog_destroy(&connection->catalog);
    free(connection);
}

void tally_set_warning_handler(tally_connection *connection, tally_warning_handler *handler, void *context) {
    connection->warning_handler = handler;
    connection->warning_context = context;
}

void tally_interrupt(tally_connection *connection) { atomic_store(&connection->interrupted, true); }

const tally_error *tally_last_error(const tally_connection *connection) { return &connection->last_error; }

static tally_status public_status(Status status) {
    switch (status) {
    case STATUS_OK: return TALLY_OK;
    case STATUS_DONE: return TALLY_DONE;
    case STATUS_SYNTAX: return TALLY_ERROR_SYNTAX;
    case STATUS_BIND: return TALLY_ERROR_BIND;
    case STATUS_MISFIT:
    case STATUS_VALUE: return TALLY_ERROR_VALUE;
    case STATUS_IO: return TALLY_ERROR_IO;
    case STATUS_CORRUPT: return TALLY_ERROR_CORRUPT;
    case STATUS_UNSUPPORTED: return TALLY_ERROR_UNSUPPORTED;
    case STATUS_LIMIT: return TALLY_ERROR_LIMIT;
    case STATUS_MEMORY: return TALLY_ERROR_MEMORY;
    case STATUS_CANCELLED: return TALLY_ERROR_INTERRUPTED;
    case STATUS_BLOCKED: break;
    }
    UNREACHABLE();
}

static void describe_memory_failure(tally_connection *connection) {
    const Setting *setting;
    Arena scratch;
    Value limit;
    arena_init(&scratch, &connection->statement_budget);
    if (setting_find(STR("memory_limit"), &connection->error, &setting) == STATUS_OK &&
        setting_get(setting, &connection->settings, &scratch, &limit) == STATUS_OK)
        error_write(&connection->error, STATUS_MEMORY, (Span){0}, "out of memory (memory_limit is %s)",
                    limit.bytes.ptr);
    else
        error_write(&connection->error, STATUS_MEMORY, (Span){0}, "out of memory");
    error_hint(&connection->error, "Raise memory_limit, or use fewer threads.");
    arena_destroy(&scratch);
}

static tally_status publish(tally_connection *connection, tally_status status, size_t sql_bytes) {
    Span span = connection->error.span;
    connection->failure = connection->error;
    error_clear(&connection->error);
    tally_error *error = &connection->last_error;
    error->status = status;
    error->has_position = span.length > 0;
    error->offset = MIN(span.offset, sql_bytes);
    error->length = MIN(span.length, sql_bytes - error->offset);
    return status;
}

tally_status connection_report(tally_connection *connection, Status status, size_t sql_bytes) {
    Error *error = &connection->error;
    if (status == STATUS_OK || status == STATUS_DONE) return public_status(status);
    if (status == STATUS_MEMORY && (error->status != status || !error->message[0])) describe_memory_failure(connection);
    if (status == STATUS_CANCELLED) {
        error_clear(error);
        error_write(error, status, (Span){0}, "interrupted");
    }
    return publish(connection, public_status(status), sql_bytes);
}

tally_status connection_report_misuse(tally_connection *connection, const char *message) {
    error_write(&connection->error, STATUS_VALUE, (Span){0}, "%s", message);
    return publish(connection, TALLY_ERROR_MISUSE, 0);
}

Status connection_set(tally_connection *connection, Str name, Span name_span, const Value *value, Span value_span) {
    const Setting *setting;
    Status status = setting_find(name, &connection->error, &setting);
    if (status != STATUS_OK) {
        error_locate(&connection->error, name_span);
        return status;
    }
    Arena scratch;
    arena_init(&scratch, &connection->statement_budget);
    status = setting_set(setting, value, &scratch, &connection->error, &connection->settings);
    arena_destroy(&scratch);
    if (status != STATUS_OK) error_locate(&connection->error, value_span);
    atomic_store(&connection->budget.limit_bytes, connection->settings.memory_limit_bytes);
    return status;
}

tally_status tally_set(tally_connection *connection, const char *name, const char *value) {
    Value text = value_varchar(str_from_c(value ? value : ""));
    Status status = connection_set(connection, str_from_c(name), (Span){0}, value ? &text : NULL, (Span){0});
    return connection_report(connection, status, 0);
}
