#include "cli/console.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

// A log gets its first line soon, and later ones ever more rarely.
static const double BAR_AFTER_SECONDS = 0.5, LOG_AFTER_SECONDS = 5, LONGEST_LOG_GAP_SECONDS = 600;
enum { BAR_CELLS = 20, USUAL_COLUMNS = 80 };

static struct {
    bool quiet, is_terminal, bar_shown;
    double started_at, next_report_at;
} console;

void console_start(bool quiet) {
    console.quiet = quiet;
    console.is_terminal = isatty(STDERR_FILENO);
    console.started_at = clock_seconds();
    console.next_report_at =
        console.started_at + (console.is_terminal ? BAR_AFTER_SECONDS : LOG_AFTER_SECONDS);
}

double console_started_at(void) {
    return console.started_at;
}

void console_clear(void) {
    if (console.bar_shown)
        fputs("\r\033[K", stderr);
    console.bar_shown = false;
}

void console_error(const char *message) {
    console_clear();
    fprintf(stderr, "gf2flow: %s\n", message);
}

void console_note(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!console.quiet)
        console_error(message);
}

static void draw_bar(const char *name, double fraction, const char *figures) {
    char cells[BAR_CELLS + 1] = "", line[512];
    for (int i = 0; i < BAR_CELLS; i++)
        cells[i] = i < (int)(fraction * BAR_CELLS) ? '#' : '.';
    snprintf(line, sizeof line, "%s [%s] %s", name, cells, figures);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
    console.bar_shown = true;
}

void console_progress(const struct progress *progress) {
    double now = clock_seconds();
    if (console.quiet || now < console.next_report_at)
        return;
    char name[128], rate[96] = "", left[96] = "", figures[256];
    snprintf(name, sizeof name, progress->step_count > 1 ? "%.40s (step %zu of %zu)" : "%.40s",
             progress->name, progress->step + 1, progress->step_count);
    if (progress->fraction_rate > 0) {
        if (progress->noun)
            snprintf(rate, sizeof rate, " of %.3g %s, %.2g/s", progress->amount, progress->noun,
                     progress->fraction_rate * progress->amount);
        snprintf(left, sizeof left, ", %s left",
                 human_seconds((1 - progress->fraction) / progress->fraction_rate).text);
    }
    snprintf(figures, sizeof figures, "%.1f%%%s%s", 100 * progress->fraction, rate, left);
    if (console.is_terminal) {
        draw_bar(name, progress->fraction, figures);
        return;
    }
    console_note("%s: %s", name, figures);
    console.next_report_at = now + fmin(LONGEST_LOG_GAP_SECONDS, now - console.started_at);
}
