/* cli/session.h: running SQL from a string, a file or a terminal. */
#pragma once

#include "cli/format.h"

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED, /* and has been reported */
    OUTCOME_INTERRUPTED,
    OUTCOME_UNREAD, /* whoever read the output has closed it */
} Outcome;

typedef struct Session {
    tally_connection *connection;
    Format *format;
    Output output;
} Session;

/* Takes over Ctrl-C until session_end, so there is one session at a time. */
void session_begin(Session *session, tally_connection *connection, Format *format);
void session_end(Session *session);

/* These stop at the first statement that fails. A NULL path is standard input. */
Outcome session_run_text(Session *session, const char *sql);
Outcome session_run_file(Session *session, const char *path);

/* Prompt for statements until the input ends. */
Outcome session_run_terminal(Session *session);
