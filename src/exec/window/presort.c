#include "exec/window/presort.h"

#include "exec/sort/operator.h"
#include "vector/row_codec.h"

typedef struct Share {
    Arena *arena;
    SegmentList segments;
} Share;

/* A segment to be sorted, and the number of its first row. */
typedef struct Unsorted {
    Segment *segment;
    int64_t first_number;
} Unsorted;

struct Presort {
    Producer reader;
    Sink writer;
    ExecContext context;
    const Layout *layout;
    PresortChoice *choose;
    void *choice_context;
    Pipeline *into_sort, *out_of_sort;
    LIST_OF(Unsorted) unsorted;
    Share *shares; /* by slot */
};

/* A sort of the lanes as they are stored, with each row's number as the last key. */
static Status describe_sort(const Layout *layout, Arena *arena, Plan **out) {
    const Window *window = layout->window;
    uint32_t lane_count = layout->lanes.count, split = window->partition_key_count;
    Plan input = {.column_count = lane_count + 1},
         sort = {.kind = PLAN_SORT, .input_count = 1, .column_count = lane_count};
    TRY(ARENA_ARRAY(arena, input.column_count, &input.columns));
    for (uint32_t i = 0; i <= lane_count; i++)
        input.columns[i] =
            (Column){i + 1, .type = i < lane_count ? lane_stored_type(&layout->lanes.items[i]) : type_of(TYPE_BIGINT)};
    sort.columns = input.columns;
    sort.sort.keep_rows = NO_LIMIT;
    sort.sort.key_count = split + window->order_count + 1;
    TRY(ARENA_ZEROS(arena, sort.sort.key_count, &sort.sort.keys));
    for (uint32_t i = 0; i < sort.sort.key_count; i++) {
        bool is_order = i >= split && i < split + window->order_count;
        uint32_t lane = i < split ? layout->partition_lanes[i] : is_order ? layout->order_lanes[i - split] : lane_count;
        if (is_order) sort.sort.keys[i] = window->order[i - split];
        TRY(expr_new_column(arena, &input.columns[lane], &sort.sort.keys[i].expr));
    }
    TRY(ARENA_NEW(arena, &sort.inputs));
    TRY(ARENA_COPY(arena, &input, 1, sort.inputs));
    return ARENA_COPY(arena, &sort, 1, out);
}

static Status start_reading(Producer *producer, Error *error, uint64_t *morsel_count) {
    Presort *presort = (Presort *)producer;
    Arena *arena = presort->context.arena;
    const SegmentList *sections;
    TRY(presort->choose(presort->choice_context, &sections));
    int64_t number = 0;
    for (size_t section = 0; sections && section < SECTION_COUNT; section++) {
        for (uint32_t i = 0; i < sections[section].count; i++) {
            TRY(LIST_PUSH(arena, &presort->unsorted, (Unsorted){sections[section].items[i], number}));
            number += sections[section].items[i]->row_count;
        }
    }
    *morsel_count = presort->unsorted.count;
    /* Only now are the lanes' types known. No worker has come to either pipeline yet. */
    Plan *sort;
    TRY(describe_sort(presort->layout, arena, &sort));
    presort->context.error = error;
    return sort_operator_new(&presort->context, sort, &presort->into_sort->sink, &presort->out_of_sort->chain.producer);
}

typedef struct Reader {
    const Presort *presort;
    Arena *scratch;
    Error *error;
    Unsorted current;
    const uint8_t *block; /* once it is pinned */
    uint32_t next_row;
} Reader;

static Status attach_reader(Producer *producer, Worker *worker, ProducerLocal **out) {
    Reader reader = {.presort = (Presort *)producer, .error = worker->error};
    TRY(arena_new_child(worker->arena, &reader.scratch));
    return ARENA_COPY(worker->arena, &reader, 1, (Reader **)out);
}

static Status seek_segment(ProducerLocal *local, uint64_t morsel) {
    Reader *reader = (Reader *)local;
    reader->current = reader->presort->unsorted.items[morsel];
    reader->next_row = 0;
    return spill_pin(reader->current.segment->page, reader->error, &reader->block);
}

static Status read_rows(ProducerLocal *local, Batch *out) {
    Reader *reader = (Reader *)local;
    const Layout *layout = reader->presort->layout;
    Segment *segment = reader->current.segment;
    Slice slice = {segment, reader->next_row, MIN(segment->row_count - reader->next_row, layout->batch_rows), 0};
    if (!slice.count) {
        spill_unpin(segment->page);
        spill_drop(segment->page);
        return STATUS_DONE;
    }
    reader->next_row += slice.count;
    arena_reset(reader->scratch);
    *out = (Batch){.column_count = layout->lanes.count + 1, .row_count = slice.count};
    TRY(ARENA_ARRAY(reader->scratch, out->column_count, &out->columns));
    for (uint32_t i = 0; i < layout->lanes.count; i++)
        TRY(lane_allocate(&layout->lanes.items[i], reader->scratch, slice.count, segment->places[i].validity,
                          &out->columns[i]));
    slice_load(&slice, reader->block, layout, out->columns);
    Vector *numbers = &out->columns[layout->lanes.count];
    TRY(vector_new(reader->scratch, type_of(TYPE_BIGINT), slice.count, numbers));
    for (uint32_t i = 0; i < slice.count; i++)
        ((int64_t *)numbers->data)[i] = reader->current.first_number + slice.first + i;
    return STATUS_OK;
}

typedef struct Writer {
    const Layout *layout;
    Share *share;
    Arena *scratch;
    Error *error;
    uint64_t serial;
} Writer;

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    Presort *presort = CONTAINER_OF(sink, Presort, writer);
    Writer writer = {presort->layout, &presort->shares[slot], .error = worker->error};
    TRY(arena_new_child(worker->arena, &writer.scratch));
    return ARENA_COPY(worker->arena, &writer, 1, (Writer **)out);
}

static Status find_cuts(const Writer *writer, const Batch *lanes, uint32_t cuts[2]) {
    uint32_t key_count = writer->layout->window->partition_key_count;
    Vector *keys;
    Str *rows;
    if (!key_count) return STATUS_OK;
    TRY(ARENA_ARRAY(writer->scratch, key_count, &keys));
    TRY(ARENA_ARRAY(writer->scratch, lanes->row_count, &rows));
    for (uint32_t i = 0; i < key_count; i++) keys[i] = lanes->columns[writer->layout->partition_lanes[i]];
    TRY(rows_as_bytes(writer->scratch, keys, key_count, ROW_CANONICAL, rows));
    for (uint32_t i = 1; i < lanes->row_count; i++)
        if (!str_equal(rows[i - 1], rows[i])) cuts[cuts[0] != 0] = i;
    return STATUS_OK;
}

static Status write_rows(SinkLocal *local, const Batch *in, uint64_t morsel) {
    Writer *writer = (Writer *)local;
    Segment *segment;
    uint32_t *rows;
    arena_reset(writer->scratch);
    TRY(ARENA_ARRAY(writer->scratch, in->row_count, &rows));
    for (uint32_t i = 0; i < in->row_count; i++) rows[i] = i;
    TRY(segment_new(writer->layout, writer->share->arena, writer->error, in->columns, rows, in->row_count, &segment));
    segment->morsel = morsel;
    segment->serial = writer->serial++;
    TRY(find_cuts(writer, in, segment->cuts));
    return LIST_PUSH(writer->share->arena, &writer->share->segments, segment);
}

Status presort_build(PipelineBuilder *builder, const Layout *layout, PlanProfile *profile, PresortChoice *choose,
                     void *context, Pipeline **last, Presort **out) {
    static const ProducerOps reader_ops = {start_reading, attach_reader, seek_segment, read_rows};
    static const SinkOps writer_ops = {.attach = attach_writer, .consume = write_rows};
    Arena *arena = builder->context.arena;
    TRY(ARENA_NEW(arena, out));
    Presort *presort = *out;
    *presort = (Presort){{&reader_ops}, {&writer_ops}, builder->context, layout, choose, .choice_context = context};
    TRY(arena_new_child(arena, &presort->context.arena));
    TRY(ARENA_ZEROS(arena, layout->thread_count, &presort->shares));
    for (uint32_t i = 0; i < layout->thread_count; i++) TRY(arena_new_child(arena, &presort->shares[i].arena));
    TRY(pipelines_add(builder, &presort->reader, NULL, &presort->into_sort));
    TRY(pipelines_add(builder, NULL, NULL, &presort->out_of_sort));
    presort->out_of_sort->sink = &presort->writer;
    presort->into_sort->sink_profile = presort->out_of_sort->sink_profile = profile;
    TRY(pipelines_order(builder, *last, presort->into_sort));
    *last = presort->out_of_sort;
    return pipelines_order(builder, presort->into_sort, presort->out_of_sort);
}

Status presort_seal(Presort *presort, SegmentList *out) {
    *out = (SegmentList){0};
    for (uint32_t slot = 0; slot < presort->layout->thread_count; slot++)
        TRY(segments_append(presort->context.arena, &presort->shares[slot].segments, out));
    segments_order(out);
    return STATUS_OK;
}
