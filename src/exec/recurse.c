#include "exec/recurse.h"

Status recurse_producer_new(const ExecContext *context, Plan *node, Producer **out) {
    (void)node, (void)out;
    return error_set(context->error, STATUS_UNSUPPORTED, "recursive CTEs are not supported");
}
