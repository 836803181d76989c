// Burnside's lemma: the number of classes is the average number of sets that an affine map keeps.
// One matrix stands for each conjugacy class of GL(m, 2), made of the companion blocks of powers of
// irreducible polynomials. A polynomial is the bits of its coefficients.
#include "orbits/burnside.h"

#include <math.h>
#include <string.h>

#include "census/point_set.h"

enum { X_PLUS_ONE = 3 };

// The first blocks of a matrix, ordered by polynomial and then by falling power.
struct blocks {
    uint8_t columns[MAX_DIMENSION];
    unsigned size;
    unsigned shifts;            // spans one translation from each coset of the image of A + 1
    double centraliser;         // the number of invertible matrices that commute with it
    unsigned polynomial, power; // of the last block
    unsigned of_polynomial;     // blocks with the last polynomial
    unsigned of_power;          // those of them that also have the last power
};

struct average {
    double *classes;
    unsigned m, largest;
    bool reducible[2 * MAX_POINTS];
};

static unsigned multiply(unsigned a, unsigned b) {
    unsigned product = 0;
    for (; b; b &= b - 1)
        product ^= a << lowest_one(b);
    return product;
}

// Adds `weight` times the number of sets of each size that are unions of cycles of an affine map.
static void add_kept_sets(const struct average *average, const uint8_t *columns, unsigned shift,
                          double weight) {
    uint8_t image[MAX_POINTS] = {(uint8_t)shift};
    for (unsigned x = 1; x < 1u << average->m; x++)
        image[x] = image[x & (x - 1)] ^ columns[lowest_one(x)];
    double kept[MAX_POINTS + 1] = {weight};
    bool seen[MAX_POINTS] = {0};
    for (unsigned start = 0; start < 1u << average->m; start++) {
        unsigned length = 0;
        for (unsigned x = start; !seen[x]; x = image[x], length++)
            seen[x] = true;
        for (unsigned k = average->largest; length && k >= length; k--)
            kept[k] += kept[k - length];
    }
    for (unsigned k = 0; k <= average->largest; k++)
        average->classes[k] += kept[k];
}

// Appends the companion block of `modulus`, which is `polynomial` to the `power`.
static struct blocks with_block(struct blocks blocks, unsigned polynomial, unsigned power,
                                unsigned modulus) {
    unsigned first = blocks.size, size = highest_one(modulus);
    int degree = (int)highest_one(polynomial);
    for (unsigned i = 1; i <= size; i++)
        blocks.columns[blocks.size++] = (uint8_t)((1u << i ^ (i == size ? modulus : 0)) << first);
    blocks.shifts |= (unsigned)(polynomial == X_PLUS_ONE) << first;

    bool same = polynomial == blocks.polynomial;
    blocks.of_polynomial = same ? blocks.of_polynomial + 1 : 1;
    blocks.of_power = same && power == blocks.power ? blocks.of_power + 1 : 1;
    blocks.polynomial = polynomial;
    blocks.power = power;
    blocks.centraliser *= ldexp(1 - ldexp(1, -degree * (int)blocks.of_power),
                                (int)(size * (2 * blocks.of_polynomial - 1)));
    return blocks;
}

static void add_completions(const struct average *average, struct blocks blocks) {
    unsigned room = average->m - blocks.size;
    if (!room) {
        double weight = ldexp(1 / blocks.centraliser, -(int)count_ones(blocks.shifts));
        for (unsigned shift = 0; shift <= blocks.shifts; shift++)
            if (!(shift & ~blocks.shifts))
                add_kept_sets(average, blocks.columns, shift, weight);
    }
    for (unsigned polynomial = blocks.polynomial; polynomial < 2u << room; polynomial += 2) {
        unsigned highest = polynomial == blocks.polynomial ? blocks.power : room;
        for (unsigned power = 1, modulus = polynomial;
             !average->reducible[polynomial] && power <= highest && modulus < 2u << room;
             power++, modulus = multiply(modulus, polynomial))
            add_completions(average, with_block(blocks, polynomial, power, modulus));
    }
}

void burnside_count(double *classes, unsigned m, unsigned largest) {
    struct average average = {classes, m, largest};
    for (unsigned a = X_PLUS_ONE; a < 1u << m; a++)
        for (unsigned b = X_PLUS_ONE; multiply(a, b) < 2u << m; b++)
            average.reducible[multiply(a, b)] = true;
    memset(classes, 0, (largest + 1) * sizeof *classes);
    add_completions(&average,
                    (struct blocks){.centraliser = 1, .polynomial = X_PLUS_ONE, .power = m});
    for (unsigned k = 0; k <= largest; k++)
        classes[k] = round(classes[k]);
}
