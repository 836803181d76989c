#include "mpi/team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

// How long the workers have to answer, after a job that has finished and after one that has not.
static const double PARTING_SECONDS = 60, HURRIED_PARTING_SECONDS = 3;

static void equip(struct member *member, struct team *team, struct wishes wishes,
                  const struct error *problem) {
    struct engine *engine = &team->runner.engine;
    struct error error;
    snprintf(member->version, sizeof member->version, "%s", GF2FLOW_VERSION);
    bool ok = resources_share_cpu(member, &engine->cpu, team->world, wishes, &error) && !problem &&
              resources_take_gpu(member, engine, team->world, wishes, &error) &&
              runner_start(&team->runner, &error);
    if (!ok)
        member->problem = problem ? *problem : error;
}

static bool hear_members(struct team *team, struct error *error) {
    double start = clock_seconds();
    for (int heard = 1; heard < team->world.size;) {
        struct envelope envelope;
        if (!link_poll(&envelope)) {
            link_sleep(start);
            continue;
        }
        if (!link_receive(&team->message, envelope, error))
            return false;
        team->stop_asked |= envelope.tag == TAG_STOP;
        if (envelope.tag != TAG_HELLO)
            continue;
        if (envelope.size != sizeof(struct member) ||
            strcmp((char *)team->message.bytes, GF2FLOW_VERSION) != 0)
            return fail(error, "rank %d runs another release of gf2flow; start all from one binary",
                        envelope.rank);
        memcpy(&team->members[envelope.rank], team->message.bytes, envelope.size);
        heard++;
    }
    return true;
}

static bool check_members(const struct team *team, struct error *error) {
    for (int rank = 0; rank < team->world.size; rank++) {
        const struct member *member = &team->members[rank];
        if (member->problem.status == STATUS_OK)
            continue;
        *error = member->problem;
        return rank > 0 && fail_at(error, "rank %d on %s", rank, member->host);
    }
    return true;
}

bool team_join(struct team *team, struct wishes wishes, const struct error *problem,
               struct error *error) {
    if (!link_start(&team->world, error))
        return false;
    struct member self = {0};
    equip(&self, team, wishes, problem);
    if (team->world.rank > 0) {
        link_send(0, TAG_HELLO, &self, sizeof self, false);
        return true;
    }
    if (!(team->members = allocate(team->world.size, sizeof *team->members, error)) ||
        !(team->busy_seconds = allocate(team->world.size, sizeof(double), error)))
        return false;
    team->members[0] = self;
    return hear_members(team, error) && check_members(team, error);
}

// Whatever the workers still send before their last word is dropped.
static bool dismiss_workers(struct team *team, double seconds) {
    for (int rank = 1; rank < team->world.size; rank++)
        link_send(rank, TAG_QUIT, NULL, 0, false);
    double heard_at = clock_seconds();
    for (int left = team->world.size - 1; left > 0;) {
        struct envelope envelope;
        struct error error;
        if (link_poll(&envelope)) {
            if (!link_receive(&team->message, envelope, &error))
                return false;
            left -= envelope.tag == TAG_BYE;
            heard_at = clock_seconds();
        } else if (clock_seconds() - heard_at > seconds) {
            return false;
        } else {
            link_sleep(heard_at);
        }
    }
    return true;
}

bool team_leave(struct team *team, enum status status) {
    if (team->world.rank > 0)
        link_send(0, TAG_BYE, NULL, 0, false);
    else if (link_is_broken() ||
             !dismiss_workers(team, status ? HURRIED_PARTING_SECONDS : PARTING_SECONDS))
        link_abort(status ? status : STATUS_FAILED);
    bool halted = runner_halt(&team->runner);
    if (halted)
        runner_close(&team->runner);
    link_finish();
    buffer_free(&team->message);
    free(team->members);
    free(team->busy_seconds);
    return halted;
}
