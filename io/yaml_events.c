#include "io/yaml_events.h"

#include "plan/job.h"

bool events_open(struct events *events, const char *text, size_t size, struct error *error) {
    *events = (struct events){.text = text, .line = 1};
    if (!yaml_parser_initialize(&events->parser))
        return fail(error, "out of memory");
    yaml_parser_set_input_string(&events->parser, (const unsigned char *)text, size);
    return true;
}

void events_close(struct events *events) {
    yaml_event_delete(&events->current);
    yaml_parser_delete(&events->parser);
}

static bool refuse_syntax(struct events *events, struct error *error) {
    const yaml_parser_t *parser = &events->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return fail(error, "out of memory");
    if (parser->error == YAML_READER_ERROR) {
        events->line = 1;
        for (size_t at = 0; at < parser->problem_offset; at++)
            events->line += events->text[at] == '\n';
        return refuse(error, "%s; save the file as UTF-8 text", parser->problem);
    }
    events->line = parser->problem_mark.line + 1;
    if (parser->buffer.pointer && *parser->buffer.pointer == '\t')
        return refuse(error, "YAML allows no tab here; indent with spaces");
    if (!parser->context)
        return refuse(error, "not valid YAML: %s; check the indentation, or quote the text",
                      parser->problem);
    return refuse(error, "not valid YAML: %s, %s from line %zu", parser->problem, parser->context,
                  parser->context_mark.line + 1);
}

static bool refuse_extras(const yaml_char_t *anchor, const yaml_char_t *tag, struct error *error) {
    if (anchor)
        return refuse(
            error, "YAML anchors and aliases are not supported; write '%.60s' out in full", anchor);
    return !tag || refuse(error, "YAML tags are not supported; remove '%.60s'", tag);
}

bool events_next(struct events *events, struct error *error) {
    yaml_event_t *event = &events->current;
    yaml_event_delete(event);
    if (!yaml_parser_parse(&events->parser, event))
        return refuse_syntax(events, error);
    events->line = event->start_mark.line + 1;
    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return refuse_extras(event->data.alias.anchor, NULL, error);
    case YAML_SEQUENCE_START_EVENT:
        return refuse_extras(event->data.sequence_start.anchor, event->data.sequence_start.tag,
                             error);
    case YAML_MAPPING_START_EVENT:
        return refuse_extras(event->data.mapping_start.anchor, event->data.mapping_start.tag,
                             error);
    case YAML_SCALAR_EVENT:
        for (size_t i = 0; i < event->data.scalar.length; i++)
            if (!events_text(events)[i] || events_text(events)[i] == *ITEM_SEPARATOR)
                return refuse(error, "a name or value holds a line break or a 0 byte; remove it");
        return refuse_extras(event->data.scalar.anchor, event->data.scalar.tag, error);
    default:
        return true;
    }
}

bool events_enter_document(struct events *events, struct error *error) {
    do {
        if (!events_next(events, error))
            return false;
    } while (events_at(events, YAML_STREAM_START_EVENT) ||
             events_at(events, YAML_DOCUMENT_START_EVENT));
    return true;
}

bool events_leave_document(struct events *events, struct error *error) {
    do {
        if (!events_next(events, error))
            return false;
    } while (events_at(events, YAML_DOCUMENT_END_EVENT));
    return events_at(events, YAML_STREAM_END_EVENT) ||
           refuse(error, "a second YAML document starts here; a file holds one job");
}

bool events_expect_text(const struct events *events, const char *what, struct error *error) {
    return events_at(events, YAML_SCALAR_EVENT) ||
           refuse(error, "expected %s, but this is nested too deeply; check the brackets", what);
}

static bool append_scalar(struct buffer *value, const char *before, const struct events *events,
                          struct error *error) {
    return events_expect_text(events, "a plain value", error) &&
           text_append(value, error, "%s%s", before, events_text(events));
}

bool events_flatten(struct buffer *value, struct events *events, struct error *error) {
    bool mapping = events_at(events, YAML_MAPPING_START_EVENT);
    if (!mapping && !events_at(events, YAML_SEQUENCE_START_EVENT))
        return append_scalar(value, "", events, error);
    yaml_event_type_t end = mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    bool ok = text_append(value, error, "%s", "");
    for (size_t i = 0; ok && (ok = events_next(events, error)) && !events_at(events, end); i++)
        ok = append_scalar(value,
                           i == 0             ? ""
                           : mapping && i % 2 ? "="
                                              : ITEM_SEPARATOR,
                           events, error);
    return ok;
}
