// Edge lists: two vertex numbers to a line, and perhaps a weight, under at most one header line.
#include <inttypes.h>
#include <string.h>

#include "bitmatrix/bitmatrix.h"
#include "io/scanner.h"

enum {
    UNNAMED_COLUMNS = 3, // with more numbers than this, a line is hardly an edge
    FEWEST_COUNTED = 4,  // among so few edges, the first may look like their count by chance
};

#define NOT_A_MATRIX "a matrix of 0s and 1s loads from .mtx or .npy"

struct reader {
    struct scanner scanner;
    size_t source_column, target_column, columns;
    uint64_t promised; // edges, by a comment such as SNAP's "# Nodes: 4 Edges: 5"
    size_t promise_line;
    bool has_header;
};

struct edge {
    uint64_t source, target;
};

static bool is_any_of(struct field field, const char *const *words) {
    while (*words && !field_is(field, *words))
        words++;
    return *words != NULL;
}

// Looks through the comments at the top.
static bool read_comments(struct reader *reader, struct error *error) {
    struct scanner scanner = reader->scanner;
    while (scanner_any_line(&scanner) && scanner.line.begin == scanner.line.end) {
        scanner.line = scanner.comment;
        struct field field;
        struct number number;
        bool snap = false;
        while (scanner_field(&scanner, &field) && !field_is(field, "Edges:")) {
            if (field_is(field, "%%MatrixMarket"))
                return refuse_line(&scanner, error,
                                   "this is a Matrix Market file; set type to mtx");
            snap = snap || field_is(field, "Nodes:");
        }
        if (snap && scanner_field(&scanner, &field) && field_number(field, &number)) {
            reader->promised = number.size;
            reader->promise_line = scanner.line_number;
        }
    }
    return true;
}

// A line with a number in its first two fields is a faulty edge rather than a header.
static bool is_header(struct scanner scanner) {
    struct field field;
    for (int i = 0; i < 2 && scanner_field(&scanner, &field); i++)
        if (field.begin < field.end && strchr("0123456789+-.", *field.begin))
            return false;
    return true;
}

// Columns are taken by name where the names are plain, and are otherwise the first two.
static bool read_header(struct reader *reader, struct error *error) {
    static const char *const sources[] = {"source", "src", "from", "FromNodeId", NULL};
    static const char *const targets[] = {"target", "dst",      "dest", "destination",
                                          "to",     "ToNodeId", NULL};
    struct scanner *scanner = &reader->scanner;
    for (const char *c = ",;\t"; *c; c++) // names may have spaces in them
        if (memchr(scanner->line.begin, *c, (size_t)(scanner->line.end - scanner->line.begin)))
            scanner->separator = *c;
    size_t source = SIZE_MAX, target = SIZE_MAX, count = 0;
    bool numbered = false;
    for (struct field field; scanner_field(scanner, &field); count++) {
        source = is_any_of(field, sources) ? min_u64(source, count) : source;
        target = is_any_of(field, targets) ? min_u64(target, count) : target;
        numbered = numbered || (count == 0 && (field.begin == field.end || field_is(field, "id") ||
                                               field_is(field, "index")));
    }
    reader->has_header = true;
    reader->columns = max_u64(count, UNNAMED_COLUMNS);
    if (source != SIZE_MAX && target != SIZE_MAX) {
        reader->source_column = source;
        reader->target_column = target;
    } else if (numbered && count > 2) {
        return refuse_line(scanner, error,
                           "the first column seems to number the lines; name the two columns of "
                           "vertices source and target");
    }
    return true;
}

// Stops on the line of the first edge.
static bool open_reader(struct reader *reader, const struct text_matrix *file,
                        struct error *error) {
    *reader = (struct reader){.target_column = 1, .columns = UNNAMED_COLUMNS};
    struct scanner *scanner = &reader->scanner;
    if (!scanner_open(scanner, file, error) || !read_comments(reader, error))
        return false;
    bool more = scanner_line(scanner);
    if (more && is_header(*scanner)) {
        if (!read_header(reader, error))
            return false;
        more = scanner_line(scanner);
    }
    return more || refuse_line(scanner, error, "the file has no edges");
}

// An adjacency list or matrix must not pass for edges. Text such as NetworkX's {'weight': 2} may go
// on as long as it likes.
static bool check_surplus(struct scanner *scanner, struct field last, struct error *error) {
    struct field next;
    struct number number;
    if (scanner_field(scanner, &next) && field_number(next, &number) && field_number(last, &number))
        return refuse_line(scanner, error,
                           "too many numbers for an edge and its weight; if they are further "
                           "columns, name them all in a header line; " NOT_A_MATRIX);
    return true;
}

static bool read_edge(struct reader *reader, struct edge *edge, struct error *error) {
    struct scanner *scanner = &reader->scanner;
    struct field field = {0};
    size_t column = 0;
    for (; column < reader->columns && scanner_field(scanner, &field); column++) {
        uint64_t *vertex = column == reader->source_column   ? &edge->source
                           : column == reader->target_column ? &edge->target
                                                             : NULL;
        if (vertex && !field_count(scanner, field, vertex, "a vertex", error))
            return false;
    }
    if (column <= max_u64(reader->source_column, reader->target_column))
        return refuse_line(scanner, error, "expected two vertices, but the line ends");
    return check_surplus(scanner, field, error);
}

// At the end of the file, clears `*more`.
static bool next_edge(struct reader *reader, struct edge *edge, bool *more, struct error *error) {
    uint64_t ends[2];
    if (reader->source_column + reader->target_column == 1 &&
        scanner_plain_line(&reader->scanner, ends, 2, UINT32_MAX)) {
        *edge = (struct edge){ends[reader->source_column], ends[reader->target_column]};
        return true;
    }
    *more = scanner_line(&reader->scanner);
    return !*more || read_edge(reader, edge, error);
}

// The third field of the scanner's line, or UINT64_MAX unless that is a count.
static uint64_t third_number(struct scanner scanner) {
    struct field field;
    struct number number;
    bool found = true;
    for (int i = 0; i < 3; i++)
        found = found && scanner_field(&scanner, &field);
    return found && field_number(field, &number) && number.whole && !number.negative ? number.size
                                                                                     : UINT64_MAX;
}

// Other formats can pass for edges line by line, but give themselves away as a whole. `top` is at
// the start of the `first` edge.
static bool check_whole(const struct reader *top, struct edge first, uint64_t later_edges,
                        uint64_t later_vertex, struct error *error) {
    uint64_t third = third_number(top->scanner), larger = max_u64(first.source, first.target);
    bool two_counts =
        first.target == later_edges && first.target > first.source && first.source >= later_vertex;
    bool three_counts = !top->has_header && third == later_edges && larger >= later_vertex &&
                        first.source == first.target;
    if ((two_counts || three_counts) && later_edges > FEWEST_COUNTED)
        return refuse_line(&top->scanner, error,
                           "this line seems to count the vertices and edges; put # before it, or "
                           "if it is an edge, move it down");
    if (!top->has_header && max_u64(third, max_u64(larger, later_vertex)) <= 1 && later_edges >= 2)
        return refuse_line(&top->scanner, error,
                           "these lines seem to be a matrix's rows; if they are edges, put the "
                           "header 'source target weight' above them; " NOT_A_MATRIX);
    return true;
}

static bool measure(struct matrix *matrix, const struct text_matrix *file, struct error *error) {
    struct reader reader;
    struct edge first = {0}, edge = {0};
    if (!open_reader(&reader, file, error))
        return false;
    const struct reader top = reader;
    struct scanner highest = top.scanner; // the line to blame
    if (!read_edge(&reader, &first, error))
        return false;
    uint64_t later_edges = 0, later_vertex = 0, vertex = max_u64(first.source, first.target);
    for (bool more = true;; later_edges++) {
        if (!next_edge(&reader, &edge, &more, error))
            return false;
        if (!more)
            break;
        later_vertex = max_u64(later_vertex, max_u64(edge.source, edge.target));
        if (later_vertex > vertex) {
            vertex = later_vertex;
            highest.line_number = reader.scanner.line_number;
        }
    }
    if (!check_whole(&top, first, later_edges, later_vertex, error))
        return false;
    if (later_edges + 1 < reader.promised)
        return refuse_line(&reader.scanner, error,
                           "the file ends after %" PRIu64 " edges, but line %zu promises %" PRIu64
                           "; if it is complete, remove that comment",
                           later_edges + 1, reader.promise_line, reader.promised);
    return scanner_shape(&highest, matrix, vertex + 1, vertex + 1, error);
}

static bool fill(struct matrix matrix, const struct text_matrix *file, struct error *error) {
    struct reader reader;
    struct edge edge = {0};
    bool ok = open_reader(&reader, file, error) && read_edge(&reader, &edge, error);
    for (bool more = true; ok && more; ok = next_edge(&reader, &edge, &more, error)) {
        if (max_u64(edge.source, edge.target) >= matrix.rows)
            return refuse_line(&reader.scanner, error, FILE_CHANGED);
        bit_set(matrix_row(matrix, edge.source), edge.target);
    }
    return ok;
}

const struct text_format edge_list_format = {measure, fill};
