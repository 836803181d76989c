#include "census/sweep.h"

void sweep_row_avx2(struct sweep_tally *tally, const struct sweep_tables *tables,
                    struct sweep_span span, struct sweep_tasks tasks, unsigned task) {
    tally_row(tally, tables, span, sweep_share_of(tasks, task, 0, 1));
}
