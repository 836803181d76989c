// The list of operations.
#include <string.h>
#include <strings.h>

#include "ops/op.h"

extern const struct op op_dft, op_idft, op_encode, op_lde, op_mul;
extern const struct op op_and, op_or, op_xor, op_andnot, op_lut;
extern const struct op op_matmul, op_transpose, op_reach, op_closure, op_rank, op_echelon,
    op_kernel;
extern const struct op op_census, op_load, op_random;

// In the order of --help.
const struct op *const operations[] = {
    &op_census,
    &op_load,
    &op_random,
    // Transforms
    &op_dft,
    &op_idft,
    &op_encode,
    &op_lde,
    // Bit matrices
    &op_matmul,
    &op_transpose,
    &op_rank,
    &op_echelon,
    &op_kernel,
    &op_reach,
    &op_closure,
    // Element by element
    &op_mul,
    &op_and,
    &op_or,
    &op_xor,
    &op_andnot,
    &op_lut,
    NULL,
};

bool op_find(const struct op **op, const char *name, struct error *error) {
    for (size_t i = 0; operations[i]; i++)
        if (strcasecmp(operations[i]->name, name) == 0) {
            *op = operations[i];
            return true;
        }
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; operations[i]; i++)
        suggestion_consider(&suggestion, operations[i]->name);
    return refuse(error, "unknown operation '%.60s'; did you mean '%s'?", name, suggestion.nearest);
}

unsigned op_input_count(const struct op *op) {
    unsigned count = 0;
    while (count < OP_INPUTS && op->inputs[count])
        count++;
    return count;
}

int op_parameter(const struct op *op, const char *name) {
    for (unsigned i = 0; i < op->parameter_count; i++)
        if (strcmp(op->parameters[i].name, name) == 0)
            return (int)i;
    return -1;
}

bool op_reads_files(const struct op *op) {
    for (unsigned i = 0; i < op->parameter_count; i++)
        if (op->parameters[i].type == PARAMETER_FILE)
            return true;
    return false;
}
