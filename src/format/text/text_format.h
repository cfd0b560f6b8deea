/* format/text/text_format.h: what a format of text records, such as CSV or JSON, has to supply.
 *
 * The rest is shared: a file is decompressed, made UTF-8 and cut into pieces of whole records, which any worker may
 * parse. Types are guessed from a sample of the pieces. A parser that meets a record which the guess did not foresee
 * answers STATUS_MISFIT; the statement then starts again, with that piece added to the sample.
 *
 * Errors from these calls do not name the file. */
#pragma once

#include "format/format.h"
#include "format/options.h"
#include "io/stream.h"

#define TEXT_PADDING 64

/* Whole records, without a byte-order mark. The text is followed by TEXT_PADDING bytes that may be read, of which the
 * first is 0. It stays until the parser is given another piece, so strings may borrow from it. */
typedef struct TextPiece {
    Str text;
    uint64_t first_line;    /* from 1 */
    bool is_first, is_last; /* of its file */
    bool is_utf8;           /* if not, each record that breaks UTF-8 is a bad one */
    Str path;               /* set only for `open` */
} TextPiece;

/* A format's own description of a file starts with this. */
typedef struct TextFile {
    DataFile base; /* `guess_end` sets `row_type` */
    char line_end; /* '\n', or '\r' for a file that has no other; `open` sets it */
    /* The rest is not the format's. */
    StreamOptions stream;
    bool may_be_1252;
    struct Pipe *pipe; /* or NULL */
} TextFile;

/* Bytes of text for each byte of the file. */
static inline uint64_t text_likely_expansion(const TextFile *file) {
    return file->stream.compression == COMPRESSION_NONE ? 1 : 8;
}

typedef struct TextOptions {
    StreamOptions stream;
    uint64_t sample_rows;
    bool has_sample_size; /* from the user */
    bool ignore_errors;
    const Zone *zone;
} TextOptions;

typedef struct TextFormat TextFormat;
typedef struct TextGuess TextGuess;
typedef struct TextParser TextParser;

typedef struct ParseContext ParseContext;
struct ParseContext {
    Worker *worker;
    const ScanRequest *request; /* its filters are not the parser's to apply */
    bool wants_new_columns;     /* the query has a `*`, so a column that the sample lacked is a misfit */
    const TextFile *file;
    const Origin *origins; /* for each column of the request. A stored one has the type that the file gives it. */
    TextPiece piece;
    const TextFormat *format;
};

/* For a record, within the piece, about which the worker's error has just been set: add its line and its text. Gives
 * `status` back; but under ignore_errors a bad record, one that is no STATUS_MISFIT, is counted, and the answer is
 * STATUS_OK: leave it out and go on. */
MUST_USE Status text_reject(const ParseContext *context, Str record, Status status);

/* The line of a place in the piece. */
uint64_t text_line_of(const TextFile *file, const TextPiece *piece, const char *at);

/* Of its line ends. */
uint64_t text_count_lines(const TextFile *file, Str text);

typedef struct TextOps {
    const char *extensions;  /* that a directory's files may have, separated by spaces, as in ".csv .tsv" */
    bool falls_back_on_1252; /* text that is not UTF-8 is taken for Windows-1252 */
    bool finds_columns_late; /* a name that the sample lacks may yet be in the file */

    /* From any thread: find how a file is laid out from its start, which may end within a record unless it `is_last`.
     * STATUS_MISFIT asks for a longer start. A file may be empty. */
    Status (*open)(const TextFormat *format, const OpenContext *context, const TextPiece *head, TextFile **out);

    /* The length of the longest run of whole records at the start of the text, which starts at a record or at the
     * start of the file, and is padded as a piece is. 0 asks for more text. Only one worker at a time can cut a file,
     * so this has to be several times as fast as parsing. The end of a file is a piece without being cut. */
    size_t (*cut)(const TextFile *file, Str text, bool is_first);

    /* Guess one table's types, on one thread. Columns of one name, whatever its case, get one type in all the files.
     * The guess lives in `context->arena`. */
    Status (*guess_begin)(const TextFormat *format, const OpenContext *context, TextFile *const *files,
                          uint32_t file_count, TextGuess **out);

    /* Widen the guess until no record of the piece is a misfit, passing over bad ones. Adds to `*row_count`. */
    Status (*guess_observe)(TextGuess *guess, const TextFile *file, const TextPiece *piece, uint64_t *row_count);

    /* Set each file's `row_type`. If not all the text has been seen, STATUS_MISFIT, with a message, asks for the rest;
     * this is then called again. */
    Status (*guess_end)(TextGuess *guess, bool has_seen_all);

    /* One worker's parser, in its arena. It keeps `context`, whose file and piece change before each `parser_begin`. */
    Status (*parser_new)(const TextFormat *format, const ParseContext *context, TextParser **out);
    Status (*parser_begin)(TextParser *parser);

    /* The piece's next rows, at most worker->batch_rows and perhaps none; STATUS_DONE at its end. Sets `row_count`, and
     * those of the batch's columns that are stored. `scratch` is reset before each call. */
    Status (*parser_next)(TextParser *parser, Arena *scratch, Batch *out);
} TextOps;

/* A format's own options follow this struct in memory. */
struct TextFormat {
    FileFormat base;
    const TextOps *ops;
    TextOptions options;
    struct Hindsight *hindsight;
};
