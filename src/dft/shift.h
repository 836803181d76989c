// Shifts that do not fit in a word.
//
// Since W_j is linear, moving a polynomial by s takes u += W_j(s) v in each stage j. These steps
// commute with one another and with the butterflies of higher stages, so a tile takes all of its
// own at once and is left with twiddles of one word. The move is its own inverse.
//
// Taken directly, K stages cost K / 2 products an element. With leg k first scaled by P(k), the
// product of W_j(s) over the set bits j of k, they are plain sums, and then the legs are scaled
// back: two products an element.
#pragma once

#include "dft/kernels.h"

struct tile;
struct worker;

enum {
    SHIFTER_STAGES = 32,
    SHIFTER_SCALED_STAGES = 15, // for a table of 1 MiB
};

// The constants of the last tile, which the next one nearly always shares.
struct shifter {
    unsigned max_scaled; // the most stages that `table` has room for
    u128 *table;         // each P(k), then each 1 / P(k)
    u128 shift;
    unsigned low, stages, planes;                 // the stages from `low` up are scaled
    uint8_t parts[SHIFTER_STAGES][ELEMENT_PARTS]; // of W_j(s), for those below
};

size_t shifter_table_bytes(unsigned max_scaled);

// Moves a tile by its `shift`. The stages have it as groups in `home`, without gaps; before a
// forward transform it comes from `words`, and after an inverse it goes there.
void shifter_apply(struct worker *worker, const struct tile *tile, uint8_t *home,
                   struct rows words);
