// The commands, each of which runs on rank 0 or alone.
#pragma once

#include "cli/options.h"

MUST_CHECK bool command_run(const struct options *options, struct team *team, struct error *error);
MUST_CHECK bool command_merge(const struct options *options, struct team *team,
                              struct error *error);
MUST_CHECK bool command_info(const struct options *options, struct team *team, struct error *error);
MUST_CHECK bool command_plan(const struct options *options, struct error *error);
MUST_CHECK bool command_show(const struct options *options, struct error *error);
MUST_CHECK bool command_verify(const struct options *options, struct error *error);

void print_help(const struct options *options);

// The job that a command names, or that it is.
MUST_CHECK bool job_of_command(struct job *job, const struct options *options, struct error *error);
// Resolves the job for a team. `cache` then holds a string to free after the plan.
MUST_CHECK bool plan_of_command(struct plan *plan, char **cache, struct job *job,
                                const struct options *options, const struct team *team,
                                struct error *error);

// Says what is worth knowing about how the ranks are set up.
void advise_on_team(const struct team *team, bool gpu_could_help);
