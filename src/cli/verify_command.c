// The command verify.
#include "cli/commands.h"
#include "run/verify.h"

bool command_verify(const struct options *options, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < options->operand_count; i++) {
        struct buffer report = {0};
        ok = verify_file(&report, options->operands[i], options->seed, error);
        if (ok && report.size)
            fputs((const char *)report.bytes, stdout);
        buffer_free(&report);
    }
    return ok;
}
