// A search over the ordered affine bases made of the set's own points. Each basis gives the set
// coordinates; the least image is the canonical form, and two bases with one image differ by a
// symmetry. Colours only narrow the choice of the next point, in a way that every affine map
// respects, so the answer is exact even where they collide.
#include "orbits/symmetry.h"

#include <limits.h>
#include <string.h>

enum {
    SET_COLOUR = 0x3C6F,
    CHOSEN_SALT = 0x510E,
    ROOT_ROUNDS = 2,
    BRANCH_ROUNDS = 1,
    LANES = 8,
    RESIDUE = MAX_POINTS - 1,
    NO_POINT = UINT8_MAX
};

// A value for each of a few points. Every processor has vectors this short.
typedef int16_t point_lanes __attribute__((vector_size(LANES * sizeof(int16_t))));

struct search {
    struct symmetry *symmetry; // its generators are a stack
    const struct orbit_kernels *kernels;
    const uint8_t *points;
    unsigned size, span;
};

// Some first points of a basis.
struct partial_basis {
    unsigned length;
    // For each point of the set, its coordinates (high byte) and what they leave over (low byte).
    _Alignas(16) uint16_t reduced[MAX_DEPTH];
};

// The best basis below a node of the search.
struct outcome {
    struct partial_basis basis;
    struct point_set form;
    uint64_t order; // of the symmetries that fix the node's points
};

static bool is_complete(const struct search *search, const struct partial_basis *basis) {
    return 1u << basis->length == 2 * search->span;
}

static bool is_outside(const struct partial_basis *basis, unsigned index) {
    return !basis->length || basis->reduced[index] & RESIDUE;
}

// Appends the set's point number `index`, which is outside the span so far.
static void basis_append(struct partial_basis *basis, const struct search *search, unsigned index) {
    if (!basis->length) {
        for (unsigned i = 0; i < search->size; i++)
            basis->reduced[i] = search->points[i] ^ search->points[index];
    } else {
        int16_t row = (int16_t)(basis->reduced[index] ^ MAX_POINTS << (basis->length - 1));
        int16_t pivot = (int16_t)(row & -row);
        for (size_t first = 0; first < search->size; first += LANES) {
            point_lanes group;
            memcpy(&group, basis->reduced + first, sizeof group);
            group ^= ((group & pivot) == pivot) & row;
            memcpy(basis->reduced + first, &group, sizeof group);
        }
    }
    basis->length++;
}

static unsigned label_of(const struct partial_basis *basis, unsigned index) {
    return basis->reduced[index] / MAX_POINTS;
}

// Two bases give the set the same form.
static void push_generator(const struct search *search, const struct partial_basis *from,
                           const struct partial_basis *to) {
    uint8_t labelled[MAX_POINTS];
    const uint8_t *points = search->points;
    unsigned size = search->size;
    for (unsigned i = 0; i < size; i++)
        labelled[label_of(to, i)] = points[i];
    struct affine_map *map = &search->symmetry->generators[search->symmetry->generator_count++];
    for (unsigned i = 0; i < size; i++)
        map->image[points[i]] = labelled[label_of(from, i)];
}

void symmetry_extend(struct symmetry *symmetry, unsigned span) {
    for (unsigned i = 0; i < symmetry->generator_count; i++) {
        uint8_t *image = symmetry->generators[i].image;
        for (size_t half = 2; half < span; half *= 2) {
            uint8_t step = image[half] ^ image[0];
            for (size_t low = 0; low < half; low++)
                image[half + low] = image[low] ^ step;
        }
    }
}

// Adds to `seen` all that `point` reaches under the generators from `first` on, and counts it.
static unsigned spread(struct point_set *seen, const struct symmetry *symmetry, unsigned first,
                       unsigned point) {
    uint8_t queue[MAX_POINTS];
    unsigned length = 1;
    queue[0] = (uint8_t)point;
    point_set_toggle(seen, point);
    for (unsigned at = 0; at < length; at++)
        for (unsigned i = first; i < symmetry->generator_count; i++) {
            uint8_t image = symmetry->generators[i].image[queue[at]];
            if (!point_set_has(seen, image)) {
                point_set_toggle(seen, image);
                queue[length++] = image;
            }
        }
    return length;
}

unsigned symmetry_orbit(struct point_set *seen, const struct symmetry *symmetry, unsigned point) {
    return spread(seen, symmetry, 0, point);
}

// How each point's colour compares with those of the whole set.
struct standings {
    _Alignas(16) uint16_t below[MAX_DEPTH], alike[MAX_DEPTH];
};

static void compare_colours(struct standings *standings, const struct search *search,
                            const uint16_t *colours) {
    _Alignas(16) int16_t own[MAX_DEPTH] = {0};
    for (unsigned i = 0; i < search->size; i++)
        own[i] = (int16_t)colours[search->points[i]];
    for (size_t first = 0; first < search->size; first += LANES) {
        point_lanes group, below = {0}, alike = {0};
        memcpy(&group, own + first, sizeof group);
        for (size_t other = 0; other < search->size; other++) {
            below -= own[other] < group; // true is -1
            alike -= own[other] == group;
        }
        memcpy(standings->below + first, &below, sizeof below);
        memcpy(standings->alike + first, &alike, sizeof alike);
    }
}

// Extends the basis by the points that have a colour to themselves, in order of colour. Unless that
// completes it, lists the points outside it that have the rarest colour, and returns their number.
static unsigned take_forced_points(uint8_t *choices, struct partial_basis *basis,
                                   const struct search *search, const uint16_t *colours) {
    struct standings standings;
    compare_colours(&standings, search, colours);
    uint8_t by_colour[MAX_DEPTH];
    memset(by_colour, NO_POINT, sizeof by_colour);
    for (unsigned i = 0; i < search->size; i++)
        by_colour[standings.below[i]] = standings.alike[i] == 1 ? (uint8_t)i : NO_POINT;
    for (unsigned i = 0; i < search->size; i++)
        if (by_colour[i] != NO_POINT && is_outside(basis, by_colour[i])) {
            basis_append(basis, search, by_colour[i]);
            if (is_complete(search, basis))
                return 0;
        }

    unsigned least = UINT_MAX, count = 0;
    for (unsigned i = 0; i < search->size; i++) {
        unsigned key = standings.alike[i] * MAX_DEPTH + standings.below[i];
        bool open = is_outside(basis, i);
        count = open && key < least ? 0 : count;
        least = open && key < least ? key : least;
        choices[count] = (uint8_t)i;
        count += open && key == least;
    }
    return count;
}

static int compare_forms(const struct point_set *a, const struct point_set *b) {
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    return 0;
}

static void explore(struct outcome *best, const struct search *search, const uint16_t *colours,
                    const struct point_set *goal);

// Explores `node` with one more point chosen.
static void explore_choice(struct outcome *found, const struct search *search,
                           const struct partial_basis *node, const uint16_t *colours,
                           unsigned index, const struct point_set *goal) {
    _Alignas(64) uint16_t refined[MAX_POINTS];
    unsigned point = search->points[index], width = kernel_width(search->span);
    memcpy(refined, colours, width * sizeof *refined);
    refined[point] = scramble(refined[point] + CHOSEN_SALT);
    found->basis = *node;
    basis_append(&found->basis, search, index);
    for (unsigned round = 0; round < BRANCH_ROUNDS; round++)
        search->kernels->refine(refined, width);
    explore(found, search, refined, goal);
}

// Completes `best->basis` in the way that gives the least form, and pushes generators of the
// symmetries that fix its present points. Meeting `goal`, a form that the caller has already
// found elsewhere, ends the search early with only the basis and form set.
static void explore(struct outcome *best, const struct search *search, const uint16_t *colours,
                    const struct point_set *goal) {
    uint8_t choices[MAX_DEPTH];
    unsigned count = take_forced_points(choices, &best->basis, search, colours);
    best->order = 1;
    if (!count) {
        best->form = (struct point_set){0};
        for (unsigned i = 0; i < search->size; i++)
            point_set_toggle(&best->form, label_of(&best->basis, i));
        return;
    }

    struct symmetry *symmetry = search->symmetry;
    const struct partial_basis node = best->basis;
    struct point_set settled = {0}; // choices equivalent to one that was explored
    unsigned first = symmetry->generator_count, best_point = 0, orbit_length = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned point = search->points[choices[i]], top = symmetry->generator_count;
        if (point_set_has(&settled, point))
            continue;
        struct outcome found;
        explore_choice(&found, search, &node, colours, choices[i], i ? &best->form : goal);
        int comparison = i ? compare_forms(&found.form, &best->form) : -1;
        if (comparison < 0) {
            *best = found;
            if (goal && !compare_forms(&found.form, goal))
                return;
            best_point = point;
            memmove(symmetry->generators + first, symmetry->generators + top,
                    (symmetry->generator_count - top) * sizeof *symmetry->generators);
            symmetry->generator_count -= top - first;
        } else {
            symmetry->generator_count = top;
            if (!comparison)
                push_generator(search, &best->basis, &found.basis);
        }
        struct point_set orbit = {0};
        unsigned length = spread(&orbit, symmetry, first, comparison > 0 ? point : best_point);
        orbit_length = comparison > 0 ? orbit_length : length;
        settled = point_set_or(settled, orbit);
    }
    best->order *= orbit_length;
}

void symmetry_find(struct symmetry *symmetry, const uint8_t *points, unsigned size, unsigned span,
                   const struct orbit_kernels *kernels) {
    struct search search = {symmetry, kernels, points, size, span};
    _Alignas(64) uint16_t colours[MAX_POINTS] = {0};
    for (unsigned i = 0; i < size; i++)
        colours[points[i]] = SET_COLOUR;
    for (unsigned round = 0; round < ROOT_ROUNDS; round++)
        kernels->refine(colours, kernel_width(span));

    struct outcome best = {0};
    symmetry->generator_count = 0;
    explore(&best, &search, colours, NULL);
    symmetry->order = best.order;
    symmetry->form = best.form;
    for (unsigned i = 0; i < size; i++)
        symmetry->labels[i] = (uint8_t)label_of(&best.basis, i);
}
