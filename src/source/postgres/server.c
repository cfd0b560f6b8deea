#include "source/postgres/server.h"

#include <pthread.h>

#include "base/thread_pool.h"
#include "source/postgres/cancel.h"
#include "source/postgres/term.h"

#define BEGIN_SQL "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; "

/* Values of unknown types come as text, which should not differ from shard to shard. TimeZone is left alone,
 * since views and policies depend on it. Without array_nulls, '{NULL}' would hold a word. */
#define SETTINGS_SQL                                                                                                   \
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3; "                \
    "SET LOCAL bytea_output = hex; SET LOCAL array_nulls = on; "

/* Cancelling the founder's query must not end its transaction, which the snapshot lasts no longer than. */
#define FOUNDING_SQL BEGIN_SQL SETTINGS_SQL "SELECT pg_catalog.pg_export_snapshot(); SAVEPOINT scan; "

/* The founder has locked the tables. If another session has to wait, it is behind someone who waits for the founder:
 * a deadlock that the server cannot see. */
#define JOINING_SQL SETTINGS_SQL "SET LOCAL lock_timeout = '5s'; "

#define MIN_VERSION 120000

struct PgServer {
    Arena *arena; /* the binder's to use */
    PgDsn dsn;
    Str name;
    PgSession *founder;
    Str snapshot;        /* empty until the founder has answered */
    uint32_t generation; /* the thread pool's */
    pthread_mutex_t lock;
    PgSession *idle;
};

/* A forked child must not say goodbye on its parent's connections. */
static void close_server(void *resource) {
    PgServer *server = resource;
    if (server->generation != thread_pool_generation()) return;
    for (PgSession *session = server->idle, *next; session; session = next) {
        next = session->next;
        if (session != server->founder) pg_session_destroy(session);
    }
    pg_session_destroy(server->founder);
    pthread_mutex_destroy(&server->lock);
    pg_cancel_await();
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static Status name_server(PgServer *server) {
    const PGconn *connection = server->founder->connection;
    const char *host = or_empty(libpq.host(connection));
    Text name = {.arena = server->arena};
    text_printf(&name, strchr(host, ':') ? "[%s]:%s/%s" : "%s:%s/%s", host, or_empty(libpq.port(connection)),
                or_empty(libpq.db(connection)));
    return text_finish(&name, &server->name);
}

Status pg_server_find(Leases *leases, Error *error, const Access *access, Str dsn, PgServer **out) {
    static const char kind;
    *out = leases_find(leases, &kind, dsn);
    if (*out) return STATUS_OK;
    Arena *arena = &leases->arena;
    PgServer *server;
    TRY(ARENA_NEW(arena, &server));
    *server = (PgServer){arena, .generation = thread_pool_generation(), .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(pg_dsn_parse(arena, error, access, dsn, &server->dsn));
    TRY(arena_defer(arena, close_server, server));
    TRY(pg_session_new(&server->dsn, &server->founder));
    TRY(name_server(server));
    server->idle = server->founder;
    *out = server;
    return leases_add(leases, &kind, dsn, server);
}

Str pg_server_name(const PgServer *server) { return server->name; }

Status pg_server_ask(PgServer *server, Str sql, PgSession **out) {
    Text text = {.arena = server->arena};
    if (!server->snapshot.len) text_add_c(&text, FOUNDING_SQL);
    text_add(&text, sql);
    TRY(text_finish(&text, &sql));
    *out = server->founder;
    pg_session_send(*out, sql.ptr);
    return STATUS_OK;
}

/* Of several hosts, or of a name's addresses, the others must reach the one that has the snapshot. */
Status pg_server_settle(PgServer *server, Error *error) {
    if (server->snapshot.len) return STATUS_OK;
    const PgSession *founder = server->founder;
    const PGconn *connection = founder->connection;
    if (libpq.serverVersion(connection) < MIN_VERSION || !founder->answer_count ||
        libpq.ntuples(founder->answers[0]) != 1)
        return error_set(error, STATUS_UNSUPPORTED, "the server is not PostgreSQL 12 or later");
    TRY(str_copy(server->arena, str_from_c(or_empty(libpq.getvalue(founder->answers[0], 0, 0))), &server->snapshot));
    TRY(pg_dsn_set(server->arena, &server->dsn, "host", or_empty(libpq.host(connection))));
    TRY(pg_dsn_set(server->arena, &server->dsn, "hostaddr", or_empty(libpq.hostaddr(connection))));
    TRY(pg_dsn_set(server->arena, &server->dsn, "port", or_empty(libpq.port(connection))));
    return name_server(server);
}

static Status join(const PgServer *server, Arena *arena, Str *sql, PgSession **out) {
    Text text = {.arena = arena};
    text_add_c(&text, BEGIN_SQL "SET TRANSACTION SNAPSHOT ");
    pg_add_string(&text, server->snapshot);
    text_add_c(&text, "; " JOINING_SQL);
    text_add(&text, *sql);
    TRY(text_finish(&text, sql));
    return pg_session_new(&server->dsn, out);
}

Status pg_server_run(PgServer *server, Arena *arena, Str sql, bool may_connect, PgSession **out) {
    pthread_mutex_lock(&server->lock);
    *out = server->idle;
    if (*out) server->idle = (*out)->next;
    pthread_mutex_unlock(&server->lock);
    if (!*out && may_connect) TRY(join(server, arena, &sql, out));
    if (*out) pg_session_send(*out, sql.ptr);
    return STATUS_OK;
}

void pg_server_give_back(PgServer *server, PgSession *session) {
    if (!session) return;
    if (session->state != PG_IDLE || session->unsent) {
        (session == server->founder ? pg_session_stop : pg_session_destroy)(session);
        return;
    }
    pthread_mutex_lock(&server->lock);
    session->next = server->idle;
    server->idle = session;
    pthread_mutex_unlock(&server->lock);
}
