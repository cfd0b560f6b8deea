#include "vector/padding.h"

Status padder_pad(Padder *padder, const Dictionary **dictionary) {
    const Dictionary *source = *dictionary;
    if (source->values.valid && source->values.count && !source->values.valid[source->values.count - 1])
        return STATUS_OK;
    if (padder->source_id != source->id) {
        Vector parts[2] = {source->values}, values;
        padder->source_id = 0;
        arena_reset(padder->arena);
        padder->padded = (Dictionary){.id = dictionary_new_id(), .row_count = source->row_count};
        TRY(vector_nulls(padder->arena, source->values.type, 1, &parts[1]));
        TRY(vector_concat(padder->arena, parts, 2, &values));
        TRY(vector_copy(padder->arena, &values, &padder->padded.values));
        padder->source_id = source->id;
    }
    *dictionary = &padder->padded;
    return STATUS_OK;
}
