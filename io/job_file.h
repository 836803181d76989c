// Job files. docs/job-files.md gives their form.
#pragma once

#include "plan/job.h"

// Reads and links a job, which keeps `path`. Each override is NODE.KEY=VALUE.
MUST_CHECK bool job_read(struct job *job, const char *path, const char *const *overrides,
                         size_t override_count, struct error *error);
// The same for a job that is at hand as text, and came from `path`.
MUST_CHECK bool job_parse(struct job *job, const char *path, const char *text, struct error *error);

const char *yaml_version(void);
