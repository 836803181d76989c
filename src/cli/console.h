// Standard error: notes, errors, and progress as a bar on a terminal or as lines in a log.
#pragma once

#include "run/run.h"

void console_start(bool quiet);
// When the program started, on the clock of `clock_seconds`.
double console_started_at(void);

void console_note(const char *format, ...) PRINTF_LIKE(1);
void console_error(const char *message);
void console_progress(const struct progress *progress);
// Removes the bar, before results are printed.
void console_clear(void);
