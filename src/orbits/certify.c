#include <math.h>

#include "census/counting.h"
#include "orbits/burnside.h"
#include "orbits/orbits.h"

// The sum of the rows of size `k`: those whose first value is `kind`, or all if that is negative.
static u128 sum_rows(const struct histogram *histogram, unsigned k, int kind) {
    u128 sum = 0;
    for (size_t i = 0; i < histogram_length(histogram); i++) {
        struct histogram_row row = histogram_rows(histogram)[i];
        if (row.key.k == k && (kind < 0 || row.key.values[0] == kind))
            sum += row.count;
    }
    return sum;
}

// Returns what is wrong with one size, or NULL.
static const char *find_fault(const struct orbit_result *result, unsigned m, unsigned k,
                              double classes) {
    u128 known;
    if (fabs((double)sum_rows(&result->totals, k, TOTAL_CLASSES) - classes) >
        BURNSIDE_ERROR * classes)
        return "the number of classes is not that of Burnside's lemma";
    if (!count_subsets(&known, (1u << m) - 1, k - 1) || sum_rows(&result->cells, k, -1) != known)
        return "the class sizes do not sum to the number of sets";
    if (!count_vanishing_moments(&known, m, 1, k) ||
        sum_rows(&result->totals, k, TOTAL_ORDER_TWO) != known)
        return "the sets of order 2 are not as many as RM(m - 2, m) says";
    if (!count_vanishing_moments(&known, m, 2, k) ||
        sum_rows(&result->totals, k, TOTAL_FORM_ZERO) != known)
        return "the sets of form rank 0 are not as many as RM(m - 3, m) says";
    return NULL;
}

bool orbit_certify(const struct orbit_result *result, const struct orbit_query *query,
                   struct error *error) {
    struct orbit_plan plan;
    orbit_plan(&plan, query);
    for (unsigned k = 1, n = 1u << query->m; k <= n; k++) {
        const char *fault =
            query->sizes[k] ? find_fault(result, query->m, k, plan.classes[min_u64(k, n - k)])
                            : NULL;
        if (fault)
            return fail(error, "the census for m = %u, k = %u fails its own check: %s", query->m, k,
                        fault);
    }
    return true;
}
