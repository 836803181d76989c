// What the readers and the writer of HDF5 share. Only files in io/ include this.
#pragma once

#include <hdf5.h>

#include "io/array.h"
#include "io/result.h"

// Call before any other HDF5 function.
void h5_start(void);

// Whether an HDF5 call succeeded. If not, the error is HDF5's innermost reason.
MUST_CHECK bool h5_check(int64_t outcome, struct error *error);
// Closes any kind of handle, if it is one. A failure is reported only when `ok` was true so far.
bool h5_close(hid_t handle, bool ok, struct error *error);

// Opens a file to read. Failure counts as bad input.
MUST_CHECK bool h5_open_file(hid_t *file, const char *path, struct error *error);
// Opens a dataset or group, refusing one that lies in another file.
MUST_CHECK bool h5_open_object(hid_t *object, hid_t parent, const char *name, struct error *error);
// Appends the names in a group, each with its final 0, in the order written if that is known.
MUST_CHECK bool h5_list_names(struct buffer *names, hid_t group, struct error *error);

// Reads whole rows of a dataset, along its first dimension.
MUST_CHECK bool h5_read_rows(void *bytes, hid_t type, hid_t dataset, uint64_t first, uint64_t count,
                             struct error *error);

// Writes an attribute, unless there is one of that name. `count` is H5_SCALAR, or a length.
#define H5_SCALAR SIZE_MAX
MUST_CHECK bool h5_write_attribute(hid_t object, const char *name, hid_t type, const void *values,
                                   size_t count, struct error *error);
MUST_CHECK bool h5_write_texts(hid_t object, const char *name, const char *const *texts,
                               size_t count, struct error *error);
MUST_CHECK bool h5_write_facts(hid_t object, const struct facts *facts, struct error *error);
// Reads the attributes that are text or whole numbers.
MUST_CHECK bool h5_read_facts(struct facts *facts, hid_t object, struct error *error);

// Fills in what an array's description says of its items, extent and field.
MUST_CHECK bool h5_describe_array(struct array *array, hid_t dataset, struct error *error);

MUST_CHECK bool check_content_hash(struct key hash, const char *expected, struct error *error);
MUST_CHECK bool list_check_hash(const struct list *list, struct error *error);

// Reads a table's group. A list holds the file open until the table is freed.
MUST_CHECK bool h5_read_table(struct table *table, hid_t group, struct error *error);
