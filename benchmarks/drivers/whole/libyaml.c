/* Loads a document and writes it again. */

#include <yaml.h>
#include "inputs.h"

static unsigned char text[400000], again[800000];
static int size;

static void prepare(void)
{
    while (size < 200000)
        size += sprintf((char *)text + size,
                        "- name: item %u\n  tags: [a%u, \"b %u\"]\n  place:\n    x: %u # note\n",
                        random_below(9999), random_below(50), random_below(999), random_below(99));
}

static void run_round(void)
{
    yaml_parser_t parser;
    yaml_emitter_t emitter;
    yaml_document_t document;
    size_t written;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, text, size);
    record(yaml_parser_load(&parser, &document));
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_string(&emitter, again, sizeof again, &written);
    record(yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter));
    record_all(again, written);
    yaml_emitter_delete(&emitter);
    yaml_parser_delete(&parser);
}
