// Writes a job out as a job file.
#include "plan/job.h"

static bool spell_node(struct buffer *text, const struct job *job, const struct node *node,
                       struct error *error) {
    const struct op *op = node->task.op;
    unsigned inputs = op_input_count(op);
    bool ok = text_append_quoted(text, "  ", node->name, error) &&
              text_append(text, error, ": {op: %s", op->name);
    for (unsigned i = 0; ok && i < inputs; i++)
        ok = text_append_quoted(text,
                                i             ? ", "
                                : inputs == 1 ? ", input: "
                                              : ", inputs: [",
                                job->nodes[node->inputs[i]].name, error);
    ok = ok && (inputs < 2 || text_append(text, error, "]"));
    for (unsigned i = 0; ok && i < op->parameter_count; i++)
        if (node->task.arguments[i].text)
            ok = text_append(text, error, ", %s", op->parameters[i].name) &&
                 text_append_quoted(text, ": ", node->task.arguments[i].text, error);
    return ok && text_append(text, error, "%s%s}\n", node->cache ? ", cache: true" : "",
                             node->gated_off ? ", when: false" : "");
}

bool job_spell(struct buffer *text, const struct job *job, struct error *error) {
    bool ok = text_append(text, error, "nodes:\n");
    for (size_t i = 0; ok && i < job->node_count; i++)
        ok = job->nodes[i].is_prologue || spell_node(text, job, &job->nodes[i], error);
    for (size_t i = 0; ok && i < job->output_count; i++)
        ok = text_append_quoted(text, i ? ", " : "outputs: [", job->outputs[i].name, error);
    return ok && text_append(text, error, "]\n");
}
