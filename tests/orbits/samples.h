// Point sets to test with, and the classes of a whole census.
#pragma once

#include "orbits/orbits.h"

struct point_set random_set(uint64_t *seed, unsigned m, unsigned size);

// The image under a random affine bijection of F_2^m.
struct point_set random_image(uint64_t *seed, struct point_set set, unsigned m);

// A query for the sizes from `first` to `last`.
struct orbit_query query_sizes(unsigned m, unsigned first, unsigned last);

// Runs every unit, in chunks of `chunk` units.
struct orbit_result run_whole(const struct orbit_query *query, struct cpu cpu, uint64_t chunk);
