#include "exec/window/operator.h"

Status window_build(PipelineBuilder *builder, Plan *node, Pipeline *input, Pipeline **out) {
    (void)node, (void)input, (void)out;
    return error_set(builder->context.error, STATUS_UNSUPPORTED, "window functions are not supported");
}
