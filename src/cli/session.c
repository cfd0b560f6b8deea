/* cli/session.c: reading SQL, running it statement by statement, and signals. */
#include "cli/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/report.h"

#define READ_BYTES ((size_t)64 << 10)

static volatile sig_atomic_t interrupted;
static tally_connection *interruptible;

/* A second Ctrl-C ends a process that is stuck where nothing polls, such as in a read from a hung disk. */
static void on_interrupt(int signal_number) {
    if (interrupted) _exit(128 + signal_number);
    interrupted = 1;
    tally_interrupt(interruptible);
}

void session_begin(Session *session, tally_connection *connection, Format *format) {
    *session = (Session){connection, format, {.fd = STDOUT_FILENO, .interrupted = &interrupted}};
    interruptible = connection;
    /* Without SA_RESTART, so that a read or a write that waits returns. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write then fails, with an error that says where. */
}

void session_end(Session *session) {
    signal(SIGINT, SIG_DFL);
    buffer_destroy(&session->output.pending);
}

static tally_status run_statement(Session *session, tally_statement *statement) {
    tally_result *result;
    TRY_TALLY(tally_execute(statement, &result));
    tally_kind kind = tally_statement_kind(statement);
    Format *format = kind == TALLY_KIND_EXPLAIN && session->format == format_table ? format_lines : session->format;
    tally_status status = kind == TALLY_KIND_COMMAND || interrupted ? TALLY_OK : format(result, &session->output);
    if (!interrupted) output_flush(&session->output);
    tally_result_close(result);
    return status;
}

static void on_warning(void *script, const tally_warning *warning) { report_warning(warning, script); }

static Outcome run_script(Session *session, Script *script) {
    tally_set_warning_handler(session->connection, on_warning, script);
    tally_status status = TALLY_OK;
    for (size_t offset = 0; status == TALLY_OK && !interrupted && !session->output.error_number;) {
        tally_statement *statement;
        status = tally_prepare(session->connection, script->text.data, script->text.length, &offset, &statement);
        if (status == TALLY_OK && !interrupted) status = run_statement(session, statement);
        tally_statement_close(statement);
    }
    tally_set_warning_handler(session->connection, NULL, NULL);
    if (interrupted) return OUTCOME_INTERRUPTED;
    if (status == TALLY_DONE) return OUTCOME_DONE;
    if (status != TALLY_OK)
        report_error(tally_last_error(session->connection), script);
    else if (session->output.error_number == EPIPE)
        return OUTCOME_UNREAD;
    else
        report_message("cannot write the result: %s", strerror(session->output.error_number));
    return OUTCOME_FAILED;
}

Outcome session_run_text(Session *session, const char *sql) {
    return run_script(session, &(Script){.text = string_from_c(sql)});
}

/* Like read(), appending to the buffer. */
static ssize_t read_more(int fd, Buffer *input) {
    if (!buffer_reserve(input, READ_BYTES)) {
        errno = ENOMEM;
        return -1;
    }
    ssize_t count = read(fd, input->data + input->length, READ_BYTES);
    if (count > 0) input->length += (size_t)count;
    return count;
}

static Outcome fail_to_read(const char *path) {
    if (interrupted) return OUTCOME_INTERRUPTED;
    if (path)
        report_message("cannot read '%s': %s", path, strerror(errno));
    else
        report_message("cannot read standard input: %s", strerror(errno));
    return OUTCOME_FAILED;
}

Outcome session_run_file(Session *session, const char *path) {
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0) return fail_to_read(path);
    Buffer input = {0};
    ssize_t count = 1;
    /* Text beyond the limit is left unread: the library refuses what there is. */
    while (count > 0 && input.length <= TALLY_MAX_SQL_BYTES && !interrupted) count = read_more(fd, &input);
    Outcome outcome = count < 0 ? fail_to_read(path) : run_script(session, &(Script){{input.data, input.length}, path});
    if (path) close(fd);
    buffer_destroy(&input);
    return outcome;
}

Outcome session_run_terminal(Session *session) {
    Buffer input = {0};
    Outcome outcome = OUTCOME_DONE;
    fprintf(stderr, "Tally %s. End a statement with a semicolon; leave with Ctrl-D.\n", tally_version());
    for (ssize_t count = 1; count && outcome == OUTCOME_DONE;) {
        fputs(input.length ? "  ...> " : "tally> ", stderr);
        count = read_more(STDIN_FILENO, &input);
        if (count < 0 && !interrupted) {
            outcome = fail_to_read(NULL);
            break;
        }
        if (count > 0 && !tally_is_complete(input.data, input.length)) continue;
        if (count == 0) fputs("\n", stderr);
        if (count >= 0) run_script(session, &(Script){.text = {input.data, input.length}});
        if (interrupted)
            fputs("\n", stderr);
        else if (session->output.error_number)
            outcome = session->output.error_number == EPIPE ? OUTCOME_UNREAD : OUTCOME_FAILED;
        input.length = session->output.pending.length = 0;
        session->output.error_number = 0;
        interrupted = 0;
    }
    buffer_destroy(&input);
    return outcome;
}
