// Values stored under their content keys, in a cache or a checkpoint. An entry is a sealed result
// file with one output, so damage is found before HDF5 reads any of it.
#pragma once

#include "io/file.h"

#define ENTRY_OUTPUT "value"

enum entry_state { ENTRY_ABSENT, ENTRY_DAMAGED, ENTRY_SOUND };

// To be released with free().
MUST_CHECK char *entry_path(const char *directory, struct key key, struct error *error);
// Reads the whole entry, if there is one.
MUST_CHECK bool entry_check(enum entry_state *state, const char *directory, struct key key,
                            struct error *error);
