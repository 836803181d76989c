#include "census/certify.h"

#include "base/text.h"
#include "census/counting.h"

bool census_certify(const struct histogram *cells, unsigned m, unsigned k, struct error *error) {
    // By the degree up to which the sets' moments vanish.
    static const char *const names[] = {"subsets", "subsets of order 2", "subsets of form rank 0"};
    for (unsigned degree = 0; degree < LENGTH_OF(names); degree++) {
        u128 found = 0, expected;
        bool fits = degree ? count_vanishing_moments(&expected, m, degree, k)
                           : count_subsets(&expected, (1u << m) - 1, k - 1);
        for (size_t i = 0; fits && i < histogram_length(cells); i++) {
            struct histogram_row row = histogram_rows(cells)[i];
            unsigned vanishing = (row.key.values[0] == 2) + (row.key.values[1] == 0);
            if (row.key.k == k && vanishing >= degree)
                fits = !__builtin_add_overflow(found, row.count, &found);
        }
        if (!fits)
            return fail(error, "the count of %s for k = %u passes 128 bits", names[degree], k);
        if (found != expected)
            return fail(error,
                        "the census of k = %u counted %s %s, but there are %s; check the hardware, "
                        "or report a bug",
                        k, decimal(found).text, names[degree], decimal(expected).text);
    }
    return true;
}
