// A function that can fail returns false and describes the failure in its last argument.
#pragma once

#include "base/portable.h"

BEGIN_C

// The values are the program's exit codes.
enum status { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_STOPPED = 75 };

struct error {
    enum status status;
    char message[1024]; // one line, lower case, with the cure after a semicolon
};

void error_set(struct error *error, enum status status, const char *format, ...) PRINTF_LIKE(3);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// These are false, for `return refuse(error, ...)`; as macros, static analysis can see that.
// The user's command, job or input is wrong.
#define refuse(error, ...) (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), false)
// Anything else went wrong.
#define fail(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
// Passes a failure on, with "place: " before its message.
#define fail_at(error, ...) (error_prepend(error, __VA_ARGS__), false)

END_C
